"""Entries in the store: one object each, numbered, and never replaced."""

from bisect import bisect_left
from contextlib import suppress
from functools import lru_cache

from pydantic import ValidationError

from glasslog.errors import StoreError
from glasslog.ledger.entry import SCHEME, Entry
from glasslog.ledger.state import State
from glasslog.store import Store

_SNAPSHOT = "snapshot.json"
_REMEMBERED_ENTRIES = 1024


class Ledger:
    def __init__(self, store: Store, site: str) -> None:
        self._store = store
        self._site = site
        self._remembered = lru_cache(_REMEMBERED_ENTRIES)(self._required)

    def raw(self, seq: int) -> bytes | None:
        return self._store.get(_key(seq))

    def entry(self, seq: int) -> Entry | None:
        if (raw := self.raw(seq)) is None:
            return None
        try:
            entry = Entry.model_validate_json(raw)
            intact = entry.is_intact() and (entry.site, entry.seq) == (self._site, seq)
        except ValueError:
            intact = False
        if not intact:
            raise self._damaged(seq)
        if entry.scheme != SCHEME:
            raise StoreError(f"Ledger entry {seq} was written by a newer Glasslog. Upgrade.")
        return entry

    def holds(self, seq: int, digest: str) -> bool:
        """Whether the chain passes through this entry. It may not, once a backup is restored."""
        return seq == 0 or ((entry := self.entry(seq)) is not None and entry.hash == digest)

    def head(self, known: State | None = None) -> State:
        """The newest state, reading on from the known one if it still holds."""
        if known and known.seq and self.holds(known.seq, known.hash):
            return self.catch_up(known)
        self._remembered.cache_clear()
        with suppress(ValidationError):
            snapshot = State.model_validate_json(self._store.get(_SNAPSHOT) or b"")
            if self.holds(snapshot.seq, snapshot.hash):
                return self.catch_up(snapshot)
        return self.catch_up(State())

    def catch_up(self, state: State) -> State:
        while entry := self.entry(state.seq + 1):
            if entry.prev != state.hash:
                raise self._damaged(entry.seq)
            state = state.after(entry)
        return state

    def version(self, state: State, number: int) -> Entry:
        """The entry that made it."""
        read, seqs = self._remembered, range(1, state.seq + 1)
        return read(seqs[bisect_left(seqs, number, key=lambda s: read(s).payload["version"])])

    def append(self, entry: Entry) -> bool:
        """The commit point. False means that another writer took this number."""
        content = entry.encode()
        try:
            created = self._store.create(_key(entry.seq), content)
        except OSError:
            # A write can fail after it has landed.
            if self.raw(entry.seq) is None:
                raise
            created = False
        return created or self.raw(entry.seq) == content

    def save_snapshot(self, state: State) -> None:
        self._store.replace(_SNAPSHOT, state.model_dump_json().encode())

    def _required(self, seq: int) -> Entry:
        if (entry := self.entry(seq)) is None:
            raise self._damaged(seq)
        return entry

    def _damaged(self, seq: int) -> StoreError:
        return StoreError(
            f"Entry {seq} of the ledger of {self._site} is missing or damaged. "
            "Restore the store from a backup."
        )


def _key(seq: int) -> str:
    return f"ledger/{seq:012}.json"
