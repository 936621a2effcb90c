"""Writes what a fetched clone says to the store and the ledger."""

import time
from dataclasses import dataclass

import structlog

from glasslog.changes import outline_of
from glasslog.config import Site
from glasslog.ledger.payloads import Listing, Push, Version
from glasslog.manifest import Manifest
from glasslog.models import FEED_LENGTH, Delivery, Outline
from glasslog.objects import Objects
from glasslog.records import Records
from glasslog.store import Store
from glasslog_publisher import limits
from glasslog_publisher.policy import Policy
from glasslog_publisher.repository import Repository
from glasslog_publisher.rows import RowEditor
from glasslog_publisher.scan import Scan, scan_tip
from glasslog_publisher.writer import LedgerWriter, OvertakenError

log = structlog.get_logger()


@dataclass(frozen=True)
class Release:
    """Each method makes its objects durable first, and then commits them with a ledger entry.
    A crash in between leaves only objects that nothing refers to."""

    site: Site
    policy: Policy
    store: Store
    writer: LedgerWriter
    repository: Repository

    def review_listing(self, *, public: bool) -> None:
        """Applies the site's agents and disclosure to commits that are already listed."""
        state = self.writer.state
        disclosure = self.policy.disclosure(public=public)
        disclosure_id = disclosure.id if disclosure else None
        with self.store.batch() as batch:
            objects = Objects(self.store, batch)
            records = Records(objects, state.records)
            rows = RowEditor(self.repository, records, self.site, disclosure)
            if state.live:
                rows.review(outline_of(state.live, objects).log)
            if disclosure and disclosure.id != state.disclosure:
                rows.review(
                    commit
                    for commit, row in records.rows()
                    if not row.live and row.disclosure != disclosure.id
                )
            root = rows.save()
        if (public, disclosure_id, root) != (state.public, state.disclosure, state.records):
            self.writer.append(
                Listing(
                    version=state.version, public=public, disclosure=disclosure_id, records=root
                )
            )

    def publish(self, last: Scan, deliveries: list[Delivery]) -> Scan:
        """Makes the tip live, unless it is, and credits the deliveries' pushers."""
        state = self.writer.state
        with self.store.batch() as batch:
            objects = Objects(self.store, batch)
            scan = scan_tip(self.repository, objects, self.policy.publish, last, time.time())
            disclosure = self.policy.disclosure(public=state.public)
            records = Records(objects, state.records)
            rows = RowEditor(self.repository, records, self.site, disclosure)
            outline = None if self._is_live(scan) else self._list_commits(scan, objects, rows)
            # Credited along with the version, so that no row appears without its known pusher.
            pushes = [delivery for delivery in deliveries if rows.credit(delivery)]
            root = rows.save()
        if outline:
            self._append_version(scan, outline, root)
        for delivery in pushes:
            self._append_push(delivery, root)
            root = self.writer.state.records
        return scan

    def _is_live(self, scan: Scan) -> bool:
        live = self.writer.state.live
        wanted = (scan.commit, scan.manifest, self.policy.id)
        return live is not None and (live.commit, live.manifest, live.policy) == wanted

    def _list_commits(self, scan: Scan, objects: Objects, rows: RowEditor) -> str:
        repository, previous = self.repository, self.writer.state.live
        feed = repository.log(FEED_LENGTH)
        if previous and repository.has_commit(previous.commit):
            added = repository.between(
                previous.commit, repository.tip, limits.MAX_COMMITS_PER_VERSION
            )
        else:
            added = repository.log(limits.MAX_COMMITS_PER_VERSION)
        roots = (scan.manifest, previous.manifest if previous else None)
        manifests = [Manifest(objects, root) for root in roots]
        rows.add([*added, *feed], self.writer.state.version + 1, manifests)
        if previous and previous.commit == repository.tip:
            rows.republish(repository.tip, manifests)
        return objects.put_tree(Outline(log=feed, added=added, root=self.site.root).model_dump())

    def _append_version(self, scan: Scan, outline: str, records: str | None) -> None:
        previous = self.writer.state.live
        version = Version(
            version=self.writer.state.version + 1,
            commit=self.repository.tip,
            manifest=scan.manifest,
            outline=outline,
            records=records,
            policy=self.policy.id,
            rewrote=previous is not None and not self.repository.tip_descends_from(previous.commit),
        )
        self.writer.append(version)
        details = {"rewrote": True} if version.rewrote else {}
        commit = version.commit[:7]
        log.info("published", version=version.version, commit=commit, files=scan.files, **details)
        if not scan.files:
            log.warning("the site is empty; do the globs in `publish` match your files?")

    def _append_push(self, delivery: Delivery, records: str | None) -> None:
        committed = records == self.writer.state.records
        while True:
            version = self.writer.state.version
            push = Push(
                version=version, before=delivery.before, after=delivery.after, records=records
            )
            try:
                return self.writer.append(push)
            except OvertakenError:
                # Once the credit is in the ledger, a fresh sync would see no push left to record.
                if not committed:
                    raise
                self.writer.read_head()
                records = self.writer.state.records
