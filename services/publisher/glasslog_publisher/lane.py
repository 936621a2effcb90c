"""A thread for each site, so that a slow or broken one holds up no other."""

import time
from collections.abc import Callable
from threading import Event, Thread

import structlog

from glasslog import metrics
from glasslog.errors import GlasslogError
from glasslog_publisher.sync import SiteSync

_FIRST_RETRY_SECONDS = 2

log = structlog.get_logger()


class Lane(Thread):
    """Syncs when woken, and polls by its own clock, which works without Redis."""

    def __init__(self, site: str, poll_seconds: float, open_sync: Callable[[], SiteSync]) -> None:
        # A sync may be cut short at any line, so exiting need not wait for it.
        super().__init__(name=site, daemon=True)
        self._poll_seconds = poll_seconds
        self._open_sync = open_sync
        self._sync: SiteSync | None = None
        self._woken = Event()
        self._retired = False
        self._last_error: str | None = None
        self._last_good = time.monotonic()
        metrics.SYNC_AGE.labels(site).set_function(lambda: time.monotonic() - self._last_good)
        metrics.POLL_INTERVAL.labels(site).set(poll_seconds)

    @property
    def has_read_ledger(self) -> bool:
        return self._sync is not None and self._sync.has_read_ledger

    def wake(self) -> None:
        self._woken.set()

    def retire(self) -> None:
        self._retired = True
        self._woken.set()

    def run(self) -> None:
        structlog.contextvars.bind_contextvars(site=self.name)
        next_poll = time.monotonic()
        retry_seconds: float = _FIRST_RETRY_SECONDS
        while not self._retired:
            woken = self._woken.is_set()
            self._woken.clear()
            poll = time.monotonic() >= next_poll
            succeeded = self._attempt(poll=poll, woken=woken)
            if poll:
                next_poll = time.monotonic() + self._poll_seconds
            if succeeded:
                retry_seconds = _FIRST_RETRY_SECONDS
            else:
                # No forge delivers twice, so a passing fault must not cost a whole interval.
                next_poll = min(next_poll, time.monotonic() + retry_seconds)
                retry_seconds = min(retry_seconds * 2, self._poll_seconds)
            self._woken.wait(next_poll - time.monotonic())

    def _attempt(self, *, poll: bool, woken: bool) -> bool:
        try:
            self._sync = self._sync or self._open_sync()
            self._sync.run(poll=poll)
        except Exception as error:
            # A lasting fault is logged once, and again for each push that it stops.
            if not self._retired and (woken or str(error) != self._last_error):
                expected = isinstance(error, GlasslogError | OSError)
                delivery = self._sync and self._sync.newest_delivery
                about = {"delivery": delivery} if delivery else {}
                log.error("cannot publish", error=str(error), **about, exc_info=not expected)
            self._last_error = str(error)
            return False
        if self._last_error is not None:
            log.info("in sync again")
        self._last_error, self._last_good = None, time.monotonic()
        return True
