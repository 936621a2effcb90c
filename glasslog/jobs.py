"""The jobs that pass through RQ: their names, their arguments and the worker that runs them."""

import signal
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event
from types import FrameType
from typing import Any

import structlog
from redis import Redis, RedisError
from rq import Queue, SimpleWorker
from rq.exceptions import StopRequested
from rq.job import Job
from rq.serializers import JSONSerializer

from glasslog.cache import SiteCache

PUBLISHER_QUEUE = "glasslog-publisher"
SYNC = "glasslog.sync"

_KEEP_SECONDS = 600
_RECONNECT_SECONDS = 1

Handlers = Mapping[str, Callable[..., None]]

log = structlog.get_logger()


class Jobs:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._publisher = Queue(PUBLISHER_QUEUE, connection=redis, serializer=JSONSerializer)

    def request_sync(self, site: str) -> None:
        # RQ's `unique` would also refuse while a sync runs, and so lose the push it missed.
        cache = SiteCache(self._redis, site)
        if not cache.raise_sync_flag():
            return
        try:
            self._publisher.enqueue(
                SYNC, site, ttl=_KEEP_SECONDS, result_ttl=0, failure_ttl=_KEEP_SECONDS
            )
        except RedisError:
            cache.clear_sync_flag()
            raise


def work(redis: Redis, queue: str, handlers: Handlers) -> None:
    """Runs jobs until SIGINT or SIGTERM, outlasting any outage of Redis."""
    stopping = Event()

    class Worker(SimpleWorker):
        max_connection_wait_time = _RECONNECT_SECONDS

        def request_stop(self, signum: int, frame: FrameType | None) -> None:
            stopping.set()
            super().request_stop(signum, frame)  # type: ignore[no-untyped-call]

    reachable = True
    while not stopping.is_set():
        try:
            with suppress(StopRequested):
                worker = Worker(
                    [queue],
                    connection=redis,
                    serializer=JSONSerializer,
                    job_class=_job_class(handlers),
                    log_job_description=False,
                )
                reachable = True
                worker.work(logging_level="CRITICAL")
        except RedisError as error:
            if reachable and not stopping.is_set():
                log.warning("cannot reach Redis; check `redis_url`", error=str(error))
            reachable = False
        for signum in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signum, lambda *_: stopping.set())
        stopping.wait(_RECONNECT_SECONDS)


def _job_class(handlers: Handlers) -> type[Job]:
    class KnownJob(Job):
        """RQ would import and call any name found in Redis. This runs only the handlers."""

        @property
        def func(self) -> Callable[..., None] | None:
            return handlers.get(self.func_name or "")

        def restore(self, raw_data: dict[bytes, bytes]) -> Any:
            extras = (b"_callback_name", b"webhooks")
            return super().restore({k: v for k, v in raw_data.items() if not k.endswith(extras)})

    return KnownJob
