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


class Summary(NamedTuple):
    text: str
    source: Literal["diff", "model"]


class _Written(Model):
    text: str
    basis: str
    """A hash of the entry, and of the globs that decided what the model was sent."""


class Edition:
    def __init__(self, view: View, number: int) -> None:
        self._view = view
        self._key = f"summaries/{number:09}.json"
        self.number = number
        self.entry = view.ledger.version(view.state, number)
        self.made = Version.model_validate(self.entry.payload)
        self.manifest = Manifest(view.objects, self.made.manifest)

    @cached_property
    def commits(self) -> list[str]:
        """Those that it added, newest first."""
        return outline_of(self.made, self._view.objects).added

    def files(self, only: str | None = None, since: int | None = None) -> list[FileChange]:
        since = self.number - 1 if since is None else since
        before = Edition(self._view, since).manifest if since else Manifest(self._view.objects)
        return compare(before, self.manifest, self._view.may_show, only)

    def summary(self, only: str | None = None) -> Summary:
        if not only and (written := self.written_summary()):
            return Summary(written, "model")
        return Summary(self.derived_summary(only), "diff")

    @cached(
        LRUCache(4096),
        key=lambda self, only=None: (self.entry.hash, tuple(self._view.site.publish), only),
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
        return _Written(text=text, basis=encode({self.entry.hash: self._view.site.publish})[1])
