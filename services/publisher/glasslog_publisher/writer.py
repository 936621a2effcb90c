"""Appends to a site's ledger, unless that would fork it."""

import time
from collections.abc import Callable
from contextlib import suppress

from redis import RedisError

from glasslog.cache import SiteCache
from glasslog.errors import ConfigError, StoreError
from glasslog.ledger.chain import Ledger
from glasslog.ledger.entry import Signer
from glasslog.ledger.payloads import Key, Payload
from glasslog.ledger.state import State

_ENTRIES_PER_SNAPSHOT = 16


class OvertakenError(Exception):
    """Another publisher appended first, so what was fetched may be out of date."""


class LedgerWriter:
    def __init__(
        self, site: str, ledger: Ledger, load_signer: Callable[[], Signer], cache: SiteCache | None
    ) -> None:
        self._site = site
        self._ledger = ledger
        self._load_signer = load_signer
        self._signer = load_signer()
        self._cache = cache
        self.state = State()

    def read_head(self) -> None:
        seen = None
        # Redis first: read later, it could know an entry that was appended in between.
        with suppress(RedisError):
            seen = self._cache.head() if self._cache else None
        state = self._ledger.head(self.state)
        if not 0 < self.state.seq <= state.seq:
            self._ledger.check_for_gap(state)
        self.state = state
        if seen and not self._ledger.holds(*seen):
            raise StoreError(
                f"The store's ledger lacks entry {seen.seq}, which Redis has seen: was a backup "
                "restored? Restore a newer one. To go on from this one, and so fork the history, "
                f"run `glasslog ledger resume {self._site}`."
            )
        if not self.state.keys or self.state.keys[-1].key_id != self._signer.key_id:
            # The operator may have rotated it meanwhile.
            self._signer = self._load_signer()
        if self.state.keys and self.state.keys[-1].key_id != self._signer.key_id:
            raise ConfigError(
                f"The ledger is signed with key {self.state.keys[-1].key_id[:12]}, but the signing "
                f"key is {self._signer.key_id[:12]}. Set `signing_key_file` to the original key. "
                "After a rotation that was cut short, or a backup from before one, run `glasslog "
                "keys rotate`."
            )

    def check_not_overtaken(self) -> None:
        if self._ledger.raw(self.state.seq + 1):
            raise OvertakenError

    def append(self, payload: Payload) -> None:
        signer = self._signer
        if self.state.seq == 0:
            self._append(Key(version=0, key_id=signer.key_id, public_key=signer.public_key))
        self._append(payload)

    def _append(self, payload: Payload) -> None:
        state = self.state
        entry = self._signer.sign(
            payload, site=self._site, seq=state.seq + 1, ts=int(time.time()), prev=state.hash
        )
        if not self._ledger.append(entry):
            raise OvertakenError
        self.state = state.after(entry)
        if entry.seq % _ENTRIES_PER_SNAPSHOT == 0:
            self._ledger.save_snapshot(self.state)
