"""What a site serves right now.

Every request looks for the ledger's next entry, so no replica can list or serve an older version
than another has. Redis only spares it the rendering of the feed.
"""

import time
from contextlib import suppress
from functools import cached_property
from threading import Lock

import structlog
from redis import Redis, RedisError

from glasslog.cache import SiteCache
from glasslog.changes import Changes, outline_of
from glasslog.config import Config
from glasslog.errors import StoreError
from glasslog.ledger.chain import Ledger
from glasslog.ledger.state import State
from glasslog.manifest import Manifest
from glasslog.objects import Json, Objects
from glasslog.store import open_store

# How long a replica may take to notice that the operator has restored a backup.
_RECHECK_SECONDS = 1

log = structlog.get_logger()


class Reader:
    def __init__(self, config: Config, name: str, redis: Redis) -> None:
        self.store = store = open_store(config, name)
        self.name = name
        self.site = config.sites[name]
        self.objects = Objects(store)
        self.ledger = Ledger(store, name)
        self.cache = SiteCache(redis, name)
        self._view = View(self, State())
        self._recheck_at = 0.0
        self._lock = Lock()

    def view(self) -> "View":
        with self._lock:
            known = self._view.state
            recheck = time.monotonic() >= self._recheck_at
            if recheck:
                self._recheck_at = time.monotonic() + _RECHECK_SECONDS
            try:
                state = (self.ledger.head if recheck else self.ledger.catch_up)(known)
            except (StoreError, OSError) as error:
                if not known.seq:
                    raise
                if recheck:
                    log.error("serving the last good version", site=self.name, error=str(error))
                state = known
            if state.hash != known.hash:
                self._view = View(self, state)
            return self._view


class View:
    """A site at one ledger entry. A request takes one view, and answers wholly from it."""

    def __init__(self, reader: Reader, state: State) -> None:
        self.name = reader.name
        self.site = reader.site
        self.objects = reader.objects
        self.ledger = reader.ledger
        self.state = state
        self.manifest = Manifest(self.objects, state.live.manifest if state.live else None)
        self.changes = Changes(self.objects, state, self.site)
        self._cache = reader.cache
        self._feed: list[Json] | None = None

    @cached_property
    def root(self) -> str:
        return outline_of(self.state.live, self.objects).root if self.state.live else ""

    def feed(self) -> list[Json]:
        if self._feed is None:
            with suppress(RedisError):
                self._feed = self._cache.feed(self.state)
        if self._feed is None:
            self._feed = self.changes.feed()
        return self._feed
