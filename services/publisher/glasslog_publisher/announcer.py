"""Tells Redis, the log, the metrics and the forge what came of a sync."""

import time
from contextlib import suppress

import structlog
from redis import RedisError

from glasslog import metrics
from glasslog.cache import SiteCache
from glasslog.changes import Changes
from glasslog.config import Config
from glasslog.forge import Forge, Status
from glasslog.ledger.chain import Ledger
from glasslog.ledger.state import State
from glasslog.models import Delivery
from glasslog.objects import Objects
from glasslog.public_text import printable
from glasslog.store import Store
from glasslog_publisher.gate import RefusedError
from glasslog_publisher.rules import Hold
from glasslog_publisher.statuses import Statuses

log = structlog.get_logger()


class Announcer:
    def __init__(
        self, config: Config, name: str, store: Store, cache: SiteCache, forge: Forge | None
    ) -> None:
        self.statuses = Statuses(forge, name) if forge else None
        self._name = name
        self._site = config.sites[name]
        self._stale_seconds = config.stale_seconds
        self._store = store
        self._cache = cache
        self._settled: object = State().served
        self._held: dict[str, Hold] | None = None
        metrics.DELIVERY_TO_LIVE.labels(name)

    def reconcile(self, state: State) -> None:
        """Also after a failure, and when git has not moved: Redis may have been emptied."""
        with suppress(RedisError):
            if state.seq and self._cache.feed(state) is None:
                pin = state.pin_for(None)
                live = Ledger(self._store, self._name).made(state, pin) if pin else state.live
                listed = state.model_copy(update={"live": live})
                feed = Changes(Objects(self._store), listed, self._site).feed()
                if state.served != self._settled:
                    # Redis's word lets a version be listed, so the caches must have let go first.
                    time.sleep(self._stale_seconds)
                self._cache.set_feed(state, feed)
            self._settled = state.served

    def delivered(self, deliveries: list[Delivery], version: int) -> None:
        with suppress(RedisError):
            for delivery in self._cache.remove_deliveries(deliveries):
                seconds = max(time.time() - delivery.received, 0)
                # Otherwise it has waited for the team's build, which is not ours to be timed by.
                if not self._site.site_url:
                    metrics.DELIVERY_TO_LIVE.labels(self._name).observe(seconds)
                log.info(
                    "delivery live",
                    delivery=delivery.id,
                    version=version,
                    seconds=round(seconds, 3),
                )

    def live(self, commit: str, version: int, held: list[str]) -> None:
        link = self._site.feed_url and f"{self._site.feed_url}/_history/{version}"
        text = f"Live as version {version}"
        if held:
            names = ", ".join(path or "/" for path in held[:20])
            text += f"; {len(held):,} held back: {printable(names)}"
        self._post(commit, Status("success", text, link))

    def failed(self, commit: str, error: Exception) -> None:
        """Only a refusal is spelt out: another error may name the operator's hosts and folders."""
        if isinstance(error, RefusedError):
            status = Status("failure", f"Not published: {error.reasons}", None, error.brief)
        else:
            status = Status(
                "failure",
                "Not published: Glasslog has a fault, which its log names. It keeps trying.",
                None,
            )
        self._post(commit, status)

    def held_back(self, held: dict[str, Hold]) -> None:
        for path, hold in held.items():
            if (known := (self._held or {}).get(path)) is None or known.reason != hold.reason:
                log.warning("held back", path=path or "/", reason=f"It {hold.reason}.")
        with suppress(RedisError):
            reasons = {path or "/": f"It {hold.reason}." for path, hold in held.items()}
            self._cache.set_held(reasons, has_changed=held != self._held)
        self._held = held

    def standing(self, error: str | None, pin: int | None) -> None:
        """For `glasslog doctor` and `glasslog deployed`."""
        with suppress(RedisError):
            self._cache.note(synced_at=time.time(), sync_error=error, pin=pin)

    def _post(self, commit: str, status: Status) -> None:
        if self.statuses:
            self.statuses.post(commit, status)
