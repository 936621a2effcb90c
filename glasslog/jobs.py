"""The jobs that pass through RQ: their names and arguments. Workers register the handlers."""

from redis import Redis, RedisError
from rq import Queue
from rq.serializers import JSONSerializer

from glasslog.cache import SiteCache

PUBLISHER_QUEUE = "glasslog-publisher"
SYNC = "glasslog.sync"

_KEEP_SECONDS = 600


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
