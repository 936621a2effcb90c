"""One site's sync: read the ledger, fetch, publish, and bring Redis in step."""

import time
from contextlib import suppress
from pathlib import Path

import structlog
from redis import Redis, RedisError

from glasslog import metrics
from glasslog.cache import SiteCache
from glasslog.changes import Changes
from glasslog.config import Config
from glasslog.errors import GlasslogError
from glasslog.ledger.chain import Ledger
from glasslog.ledger.entry import Signer
from glasslog.ledger.payloads import Listing
from glasslog.models import Delivery
from glasslog.objects import Objects
from glasslog.store import open_store
from glasslog_publisher.agents.liaison import Liaison
from glasslog_publisher.clone import Clone, DamagedCloneError, MissingBranchError
from glasslog_publisher.indexer import update_index
from glasslog_publisher.policy import Policy
from glasslog_publisher.release import Release
from glasslog_publisher.remote import Remote, RemoteError
from glasslog_publisher.repository import Repository
from glasslog_publisher.rules import Hold
from glasslog_publisher.scan_cache import ScanCache
from glasslog_publisher.visibility import is_public
from glasslog_publisher.writer import LedgerWriter, OvertakenError

log = structlog.get_logger()


class SiteSync:
    """Not thread-safe: a site's lane is its only caller."""

    def __init__(self, config: Config, name: str, signer: Signer, redis: Redis) -> None:
        self.has_read_ledger = False
        self.newest_delivery: str | None = None
        self._name = name
        self._site = config.sites[name]
        self._stale_seconds = config.stale_seconds
        self._settled_version = self._indexed_version = 0
        self._store = open_store(config, name)
        self._cache = SiteCache(redis, name)
        self._remote = Remote(self._site)
        self._clone = Clone(config.data_dir / "clones" / f"{name}.git", self._remote)
        ledger = self._ledger = Ledger(self._store, name)
        self._writer = LedgerWriter(name, ledger, signer, self._cache)
        self._scans = ScanCache(self._clone.path, ledger)
        self._policy = Policy(self._site, self._store, at_start=ledger.head())
        self._liaison = Liaison(name, self._site, self._store, redis)
        self._branch = self._site.branch
        # A work tree's HEAD moves with every checkout, which must not publish that branch.
        is_work_tree = Path(self._site.repo, ".git").exists()
        self._follows_head = not self._site.branch and not is_work_tree
        self._listing_reviewed = False
        self._reported: dict[str, Hold] | None = None
        metrics.DELIVERY_TO_LIVE.labels(name)

    def run(self, *, poll: bool = True) -> None:
        """A poll also asks for the default branch, and whether the repository is public."""
        deliveries = []
        with suppress(RedisError):
            # Cleared before fetching, so that a push from now on asks for another sync.
            self._cache.sync_flag.clear()
            deliveries = self._cache.deliveries()
        self.newest_delivery = deliveries[-1].id if deliveries else None
        try:
            with self._clone.locked():
                self._sync_healing(deliveries, poll)
        finally:
            self._reconcile()
        with suppress(RedisError):
            for delivery in self._cache.remove_deliveries(deliveries):
                self._note_live(delivery)
        with self._clone.locked():
            self._index_paths()
            self._clone.tidy()

    def _index_paths(self) -> None:
        """After the listing, which need not wait for it."""
        if (state := self._writer.state).version != self._indexed_version:
            try:
                update_index(self._store, self._ledger, state, Repository(self._clone.path))
                self._indexed_version = state.version
            except DamagedCloneError as error:
                log.warning("rebuilding the clone", error=str(error))
                self._clone.discard()

    def _note_live(self, delivery: Delivery) -> None:
        seconds, version = max(time.time() - delivery.received, 0), self._writer.state.version
        metrics.DELIVERY_TO_LIVE.labels(self._name).observe(seconds)
        log.info("delivery live", delivery=delivery.id, version=version, seconds=round(seconds, 3))

    def _sync_healing(self, deliveries: list[Delivery], poll: bool) -> None:
        rebuilt = False
        while True:
            try:
                return self._sync(deliveries, poll)
            except OvertakenError:
                continue
            except DamagedCloneError as error:
                if rebuilt:
                    raise GlasslogError(
                        "Even a fresh clone cannot be read. Check the disk and the repository: "
                        f"{error}"
                    ) from None
                log.warning("rebuilding the clone", error=str(error))
                self._clone.discard()
                rebuilt = True

    def _sync(self, deliveries: list[Delivery], poll: bool) -> None:
        # Before the fetch: should a newer commit be published meanwhile, our append then fails.
        self._writer.read_head()
        self.has_read_ledger = True
        self._policy.check_current(self._writer.state)
        if poll:
            public = is_public(self._site)
        else:
            public = self._writer.state.public and not any(d.private for d in deliveries)
        disclosure = self._policy.disclosure(public=public)
        listing = (public, disclosure.id if disclosure else None)
        self._narrow(*listing)
        self._liaison.record_finished_runs(self._writer)
        try:
            if self._fetch(deliveries, poll):
                self._release(Repository(self._clone.path), deliveries, listing)
        except RemoteError:
            # Narrower globs must take pages down even while the forge is out of reach.
            if (live := self._writer.state.live) and live.policy != self._policy.id:
                with suppress(DamagedCloneError):
                    self._release(Repository(self._clone.path, live.commit), [], listing)
            raise

    def _release(
        self, repository: Repository, deliveries: list[Delivery], listing: tuple[bool, str | None]
    ) -> None:
        release = Release(self._site, self._policy, self._store, self._writer, repository)
        state = self._writer.state
        if not self._listing_reviewed or listing != (state.public, state.disclosure):
            release.review_listing(public=listing[0])
            self._listing_reviewed = True
        last = self._scans.load(self._policy.id)
        scan = release.publish(last, [d for d in deliveries if d.branch == self._branch])
        self._policy.check_current(self._writer.state)
        if scan != last:
            self._scans.save(scan, self._policy.id, self._writer.state)
        self._report(scan.held)
        state = self._writer.state
        if self._site.agents and state.live and state.live.commit == repository.tip:
            disclosure = self._policy.disclosure(public=state.public)
            self._liaison.brief_narrator(repository, state, disclosure)

    def _narrow(self, public: bool, disclosure: str | None) -> None:
        """Hides at once what is no longer disclosed: a repository gone private may not fetch."""
        state = self._writer.state
        kept = (state.public and public, disclosure if disclosure == state.disclosure else None)
        if kept != (state.public, state.disclosure):
            self._writer.append(
                Listing(
                    version=state.version, public=kept[0], disclosure=kept[1], records=state.records
                )
            )

    def _fetch(self, deliveries: list[Delivery], poll: bool) -> bool:
        """False while the repository awaits its first commit."""
        surprised = any(delivery.branch != self._branch for delivery in deliveries)
        if not self._branch or (self._follows_head and (poll or surprised)):
            # Keeping a deleted branch's name lets the error name it.
            self._branch = self._remote.default_branch() or self._branch
        try:
            self._clone.fetch(self._branch)
        except MissingBranchError as error:
            if self._writer.state.live or not error.repository_is_empty:
                raise
            if self._reported is None:
                log.info("waiting for the repository's first commit")
                self._reported = {}
            return False
        return True

    def _reconcile(self) -> None:
        """Also after a failure, and when git has not moved: Redis may have been emptied."""
        state = self._writer.state
        with suppress(RedisError):
            if state.seq and self._cache.feed(state) is None:
                changes = Changes(Objects(self._store), state, self._site)
                feed = changes.feed()
                if state.version != self._settled_version:
                    # Redis's word lets a version be listed, so the caches must have let go first.
                    time.sleep(self._stale_seconds)
                self._cache.set_feed(state, feed)
            self._settled_version = state.version

    def _report(self, held: dict[str, Hold]) -> None:
        for path, hold in held.items():
            if (self._reported or {}).get(path) != hold:
                log.warning("held back", path=path or "/", reason=f"It {hold.reason}.")
        self._reported = held
