"""An expiring flag, on which many requests for the same work become one."""

from redis import Redis


class Flag:
    def __init__(self, redis: Redis, site: str, name: str, seconds: int = 10) -> None:
        """`seconds` bounds how long a flag whose work was lost can swallow further requests."""
        self._redis = redis
        self.key = f"glasslog:private:{site}:{name}"
        self._seconds = seconds

    def set(self) -> bool:
        """False if it was set already."""
        return bool(self._redis.set(self.key, 1, nx=True, ex=self._seconds))

    def clear(self) -> None:
        self._redis.delete(self.key)
