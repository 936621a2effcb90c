"""A site's rendered feed, and its waiting deliveries."""

import json
import zlib
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

from redis import Redis

from glasslog.cache.flag import Flag
from glasslog.ledger.state import State
from glasslog.models import Delivery, Deployment
from glasslog.objects import Json

MAX_WAITING_DELIVERIES = 10_000
_MAX_WAITING_DEPLOYMENTS = 100
_DELIVERY_SECONDS = 7 * 24 * 3600

_SET_UNLESS_OLDER = """
if tonumber(ARGV[1]) >= tonumber(redis.call('HGET', KEYS[1], 'seq') or 0) then
    redis.call('HSET', KEYS[1], 'seq', ARGV[1], 'hash', ARGV[2], 'changes', ARGV[3])
end
"""
# One command, since the client spends far longer on each than Redis does.
_ADD_DELIVERIES = """
redis.call('RPUSH', KEYS[1], unpack(ARGV, 4))
redis.call('LTRIM', KEYS[1], ARGV[2], -1)
redis.call('EXPIRE', KEYS[1], ARGV[3])
redis.call('HSET', KEYS[2], 'delivery', ARGV[#ARGV], 'heard_at', ARGV[1])
return redis.call('EXISTS', KEYS[3])
"""
_REMOVE_EACH = """
local removed = {}
for n, value in ipairs(ARGV) do removed[n] = redis.call('LREM', KEYS[1], 1, value) end
return removed
"""


class Head(NamedTuple):
    seq: int
    hash: str


class SiteCache:
    def __init__(self, redis: Redis, site: str) -> None:
        self._redis: Any = redis
        self._live = f"glasslog:public:{site}:live"
        self._deliveries = f"glasslog:private:{site}:deliveries"
        self._deployments = f"glasslog:private:{site}:deployments"
        self._standing = f"glasslog:private:{site}:standing"
        self._held = f"glasslog:private:{site}:held"
        self.sync_flag = Flag(redis, site, "sync")

    def head(self) -> Head | None:
        """The newest ledger entry that Redis has seen."""
        seq, digest = self._redis.hmget(self._live, "seq", "hash")
        return Head(int(seq), digest.decode()) if seq and digest else None

    def feed(self, state: State) -> list[Json] | None:
        """The rendered feed, if it is that of exactly this state."""
        digest, changes = self._redis.hmget(self._live, "hash", "changes")
        return json.loads(changes) if changes and digest == state.hash.encode() else None

    def listed_commits(self) -> list[str]:
        changes = self._redis.hget(self._live, "changes")
        return [change["commit"] for change in json.loads(changes or "[]")]

    def set_feed(self, state: State, changes: list[Json]) -> None:
        arguments = (state.seq, state.hash, json.dumps(changes))
        self._redis.eval(_SET_UNLESS_OLDER, 1, self._live, *arguments)

    def forget_head(self) -> None:
        self._redis.delete(self._live)

    def add_deliveries(self, deliveries: Sequence[Delivery]) -> bool:
        """Also notes the last. Returns whether a sync is asked for, which will then see them."""
        keys = (self._deliveries, self._standing, self.sync_flag.key)
        facts = (deliveries[-1].received, -MAX_WAITING_DELIVERIES, _DELIVERY_SECONDS)
        texts = (delivery.model_dump_json() for delivery in deliveries)
        return bool(self._redis.eval(_ADD_DELIVERIES, len(keys), *keys, *facts, *texts))

    def deliveries(self) -> list[Delivery]:
        """Oldest first. They stay until removed, so a failed sync loses none."""
        waiting = self._redis.lrange(self._deliveries, 0, -1)
        return [Delivery.model_validate_json(delivery) for delivery in waiting]

    def count_deliveries(self) -> int:
        return int(self._redis.llen(self._deliveries))

    def remove_deliveries(self, deliveries: Sequence[Delivery]) -> list[Delivery]:
        """Returns those that no other publisher has removed first."""
        texts = [delivery.model_dump_json() for delivery in deliveries]
        removed = self._redis.eval(_REMOVE_EACH, 1, self._deliveries, *texts) if texts else ()
        return list(compress(deliveries, removed))

    def add_deployment(self, deployment: Deployment) -> None:
        pipeline = self._redis.pipeline()
        pipeline.rpush(self._deployments, deployment.model_dump_json())
        pipeline.ltrim(self._deployments, -_MAX_WAITING_DEPLOYMENTS, -1)
        pipeline.execute()

    def deployments(self) -> list[Deployment]:
        return list(
            map(Deployment.model_validate_json, self._redis.lrange(self._deployments, 0, -1))
        )

    def remove_deployments(self, deployments: Sequence[Deployment]) -> None:
        for deployment in deployments:
            self._redis.lrem(self._deployments, 1, deployment.model_dump_json())

    def set_held(self, reasons: dict[str, str], *, has_changed: bool) -> None:
        if has_changed or not self._redis.exists(self._held):
            # A site may hold back a million paths, for a few reasons.
            self._redis.set(self._held, zlib.compress(json.dumps(reasons).encode()))

    def held(self) -> dict[str, str]:
        """The reasons for which files are held back, by path."""
        packed = self._redis.get(self._held)
        return dict(json.loads(zlib.decompress(packed))) if packed else {}

    def note(self, **facts: object) -> None:
        """Keeps the latest of each, for those who ask how the site stands."""
        self._redis.hset(
            self._standing, mapping={name: json.dumps(fact) for name, fact in facts.items()}
        )

    def standing(self) -> Json:
        return {
            name.decode(): json.loads(fact)
            for name, fact in self._redis.hgetall(self._standing).items()
        }
