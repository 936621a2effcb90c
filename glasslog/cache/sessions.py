"""Operators' sessions, and failed sign-ins."""

import hashlib
from typing import Any

from redis import Redis

# No site can have this name.
_PREFIX = "glasslog:private:_console"
_FAILURE_SECONDS = 60


class SessionCache:
    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis

    def keep(self, kind: str, secret: str, proof: bytes, seconds: int) -> None:
        self._redis.set(_key(kind, secret), proof, ex=seconds)

    def proof(self, kind: str, secret: str) -> bytes:
        return bytes(self._redis.get(_key(kind, secret)) or b"")

    def take(self, kind: str, secret: str) -> bytes:
        return bytes(self._redis.getdel(_key(kind, secret)) or b"")

    def failures(self, client: str) -> int:
        """Within a minute of its first."""
        return int(self._redis.get(_key("failures", client)) or 0)

    def add_failure(self, client: str) -> None:
        pipeline = self._redis.pipeline()
        pipeline.set(_key("failures", client), 0, nx=True, ex=_FAILURE_SECONDS)
        pipeline.incr(_key("failures", client))
        pipeline.execute()


def _key(kind: str, secret: str) -> str:
    return f"{_PREFIX}:{kind}:{hashlib.sha256(secret.encode()).hexdigest()}"
