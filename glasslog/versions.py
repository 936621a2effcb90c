"""One version of a site, as the public may see it now."""

from contextlib import suppress
from functools import cached_property
from threading import Lock
from typing import Literal, NamedTuple

from cachetools import LRUCache, cached
from pydantic import ValidationError

from glasslog.changes import outline_of
from glasslog.diffs.files import FileChange, compare
from glasslog.diffs.summary import summarise
from glasslog.ledger.payloads import Version
from glasslog.manifest import Manifest
from glasslog.models import Model
from glasslog.objects import encode
from glasslog.reader import View
from glasslog.screen import Screen

SUMMARIES = "summaries/"
_UNPUBLISHED = "This path is no longer published, so its contents are not shown."
_PRUNED = "Contents as old as these are no longer kept."


class Summary(NamedTuple):
    text: str
    source: Literal["diff", "model"]


class _Written(Model):
    text: str
    basis: str
    """A hash of the entry, and of the globs and withdrawals that the model's input followed."""


class Edition:
    def __init__(self, view: View, number: int) -> None:
        self._view = view
        self._key = f"{SUMMARIES}{number:09}.json"
        self.number = number
        self.entry = view.ledger.version(view.state, number)
        self.made = Version.model_validate(self.entry.payload)
        self.manifest = Screen(view.state.withdrawn_blobs).over(view.objects, self.made.manifest)
        self.is_pruned = number <= view.state.pruned.versions

    @cached_property
    def commits(self) -> list[str]:
        """Those that it added, newest first."""
        return outline_of(self.made, self._view.objects).added

    def files(self, only: str | None = None, since: int | None = None) -> list[FileChange]:
        since = self.number - 1 if since is None else since
        before = Edition(self._view, since).manifest if since else Manifest(self._view.objects)
        if 0 < (since or self.number) <= self._view.state.pruned.versions:
            return compare(before, self.manifest, lambda path: _PRUNED, only)
        return compare(before, self.manifest, self._unreadable, only)

    def _unreadable(self, path: str) -> str | None:
        return None if self._view.may_show(path) else _UNPUBLISHED

    def summary(self, only: str | None = None) -> Summary:
        if not only and (written := self.written_summary()):
            return Summary(written, "model")
        return Summary(self.derived_summary(only), "diff")

    @cached(
        LRUCache(4096),
        key=lambda self, only=None: (
            self.entry.hash,
            tuple(self._view.site.publish),
            len(self._view.state.withdrawn_blobs),
            self._view.state.prunes,
            only,
        ),
        lock=Lock(),
    )
    def derived_summary(self, only: str | None = None) -> str:
        return summarise(self.files(only))

    def written_summary(self) -> str | None:
        with suppress(ValidationError):
            written = _Written.model_validate_json(self._view.store.get(self._key) or b"")
            if written == self._written(written.text):
                return written.text
        return None

    def save_summary(self, text: str) -> None:
        self._view.store.replace(self._key, self._written(text).model_dump_json().encode())

    def _written(self, text: str) -> _Written:
        basis = [*self._view.site.publish, *self._withdrawn_changes()]
        return _Written(text=text, basis=encode({self.entry.hash: basis})[1])

    def _withdrawn_changes(self) -> list[str]:
        view = self._view
        if not view.state.withdrawn_blobs:
            return []
        before = view.ledger.made(view.state, self.number - 1).manifest if self.number > 1 else None
        old, new = Manifest(view.objects, before), Manifest(view.objects, self.made.manifest)
        files = (side.file(path) for path in old.changed_paths(new) for side in (old, new))
        return sorted(view.state.withdrawn_blobs.intersection(file.blob for file in files if file))
