"""Decides, for each commit, whether its words are public, and records them if so."""

from collections.abc import Callable, Iterable, Sequence

from glasslog import limits
from glasslog.config import Site
from glasslog.manifest import Manifest
from glasslog.models import Delivery, Row
from glasslog.records import Records
from glasslog.repo.commit_files import changed_files
from glasslog.repo.repository import Repository
from glasslog_publisher.policy import Disclosure
from glasslog_publisher.words import words_of

# The largest time that JavaScript's Date takes. A commit may claim any.
_LAST_SECOND = 8_640_000_000_000


class RowEditor:
    """Collects changes to rows; `save` writes them."""

    def __init__(
        self,
        repository: Repository,
        records: Records,
        site: Site,
        disclosure: Disclosure | None,
        withdrawn: frozenset[str],
    ) -> None:
        self._repository = repository
        self._records = records
        self._site = site
        self._disclosure = disclosure
        self._withdrawn = withdrawn
        self._rows: dict[str, Row] = {}
        self._pushers: dict[str, str] = {}

    def add(self, commits: Iterable[str], version: int, manifests: Sequence[Manifest]) -> None:
        """Gives new commits a row. `manifests` are those of the version and the one before."""
        for commit in commits:
            if self._row(commit) is None:
                ts = min(max(self._repository.commit(commit).commit_time, 0), _LAST_SECOND)
                live = self._changed_live_path(commit, manifests)
                self._rows[commit] = Row(ts=ts, version=version, live=live)

    def republish(self, commit: str, manifests: Sequence[Manifest]) -> None:
        """The same commit makes another version, under new globs or as a page's date comes."""
        row = self._row(commit)
        if row and not row.live and self._changed_live_path(commit, manifests):
            self._rows[commit] = row.model_copy(update={"live": True})

    def credit(self, delivery: Delivery) -> bool:
        """Names the pusher of commits that have none yet. False if there are no such commits."""
        ends = (delivery.before, delivery.after)
        if not all(map(self._repository.has_commit, ends)):
            return False
        credited = False
        for commit in self._repository.between(*ends, limits.MAX_COMMITS_PER_VERSION):
            if (row := self._row(commit)) and not row.credited:
                self._rows[commit] = row.model_copy(update={"credited": True})
                self._pushers[commit] = delivery.pusher or ""
                credited = True
        return credited

    def review(self, commits: Iterable[str]) -> None:
        """Brings rows up to date with the site's agents and what it discloses."""
        for commit in commits:
            if (row := self._row(commit)) and self._repository.has_commit(commit):
                self._rows[commit] = row

    def save(self) -> str | None:
        """Returns the root of the records."""
        rows = {commit: self._with_words(commit, row) for commit, row in self._rows.items()}
        changed = {commit: row for commit, row in rows.items() if row != self._records.row(commit)}
        return self._records.root_with(changed)

    def _row(self, commit: str) -> Row | None:
        return self._rows.get(commit) or self._records.row(commit)

    def _with_words(self, commit: str, row: Row) -> Row:
        if commit in self._withdrawn:
            return row
        if not row.live and (disclosure := self._disclosure):
            globs = disclosure.globs
            if row.disclosure == disclosure.id or self._changed(commit, globs.reach, globs.match):
                row = row.model_copy(update={"disclosure": disclosure.id})
        if not row.live and not row.disclosure:
            return row
        recorded = self._records.words(commit, row)
        pusher = self._pushers.get(commit) or (recorded.pushed_by if recorded else None)
        words = words_of(self._repository.commit(commit), pusher, self._site)
        if words == recorded:
            return row
        return row.model_copy(update={"record": self._records.put_words(commit, words)})

    def _changed_live_path(self, commit: str, manifests: Sequence[Manifest]) -> bool:
        return self._changed(
            commit,
            lambda folder: any(manifest.folder(folder) for manifest in manifests),
            lambda path: any(manifest.find(path) for manifest in manifests),
        )

    def _changed(
        self, commit: str, enter: Callable[[str], bool], counts: Callable[[str], bool]
    ) -> bool:
        return any(map(counts, changed_files(self._repository, commit, enter)))
