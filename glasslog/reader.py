"""What a site serves right now.

A replica looks for the ledger's next entry on every request, or with `cache_seconds` once in that
time. So how stale it can be depends on nothing else: Redis only spares it rendering the feed.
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
        self.stale_seconds = config.stale_seconds
        self._view = View(self, State())
        self._failure: tuple[float, str] | None = None
        self._recheck_at = 0.0
        self._lock = Lock()

    def view(self) -> "View":
        """Raises while the store is out of reach: another replica may be listing a newer one."""
        asked = time.monotonic()
        with self._lock:
            # Those who waited for a look share its failure, rather than each waiting anew.
            if self._failure and self._failure[0] > asked:
                raise OSError(self._failure[1])
            if not 0 < self._view.expires - time.time() <= self.stale_seconds:
                try:
                    self._look()
                except OSError as error:
                    self._failure = (time.monotonic(), str(error))
                    raise
            return self._view

    def _look(self) -> None:
        # In whole seconds, as nginx counts, and from before the look, which may be slow.
        expires = int(time.time()) + self.stale_seconds
        known = self._view.state
        if recheck := time.monotonic() >= self._recheck_at:
            self._recheck_at = time.monotonic() + _RECHECK_SECONDS
        try:
            state = (self.ledger.head if recheck else self.ledger.catch_up)(known)
        except StoreError as error:
            if not known.seq:
                raise
            if recheck:
                log.error("serving the last good version", site=self.name, error=str(error))
            state = known
        if state.hash != known.hash:
            self._view = View(self, state)
        self._view.expires = expires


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
        self.expires = 0
        """The Unix time from which nothing may be served from it without another look."""
        self.served_everywhere_at = time.monotonic() + reader.stale_seconds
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
