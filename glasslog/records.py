"""Every listed commit of a site: a map of rows, each pointing to the commit's words, if any."""

import secrets
from collections.abc import Iterator, Mapping

from glasslog.hashmap import HashMap
from glasslog.models import Row, Words
from glasslog.objects import Objects


class Records:
    def __init__(self, objects: Objects, root: str | None) -> None:
        self._objects = objects
        self._rows = HashMap(objects, root)

    def row(self, commit: str) -> Row | None:
        entry = self._rows.get(commit)
        return Row.model_validate(entry) if entry else None

    def rows(self) -> Iterator[tuple[str, Row]]:
        return ((commit, Row.model_validate(entry)) for commit, entry in self._rows.items())

    def words(self, commit: str, row: Row) -> Words | None:
        if row.record is None:
            return None
        return Words.model_validate(self._objects.record(commit, row.record))

    def put_words(self, commit: str, words: Words) -> str:
        # The salt keeps deleted words from being guessed back out of their hash.
        record = {**words.model_dump(), "commit": commit, "salt": secrets.token_hex(16)}
        return self._objects.put_record(commit, record)

    def root_with(self, rows: Mapping[str, Row]) -> str | None:
        return self._rows.updated({commit: row.model_dump() for commit, row in rows.items()}).root
