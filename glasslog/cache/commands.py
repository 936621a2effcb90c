"""Operators' commands that wait for the publisher, and their outcomes."""

from typing import Any

from redis import Redis

from glasslog.cache.flag import Flag
from glasslog.commands import Command, Outcome, command_id

MAX_WAITING_COMMANDS = 50
_OUTCOME_SECONDS = 24 * 3600
_LEASE_SECONDS = 30


class CommandCache:
    def __init__(self, redis: Redis, site: str) -> None:
        self._redis: Any = redis
        self._site = site
        self._waiting = f"glasslog:private:{site}:commands"

    def new_id(self) -> str:
        """By Redis's clock, which every console shares."""
        seconds, microseconds = self._redis.time()
        return command_id(seconds * 10**6 + microseconds)

    def add(self, command: Command, pending: Outcome) -> bool:
        """False if too many wait."""
        if self._redis.llen(self._waiting) >= MAX_WAITING_COMMANDS:
            return False
        pipeline = self._redis.pipeline()
        pipeline.set(self._outcome(command.id), pending.model_dump_json(), ex=_OUTCOME_SECONDS)
        pipeline.rpush(self._waiting, command.model_dump_json())
        pipeline.execute()
        return True

    def waiting(self) -> list[Command]:
        """They stay until they are finished, so a crash loses none."""
        waiting = map(Command.model_validate_json, self._redis.lrange(self._waiting, 0, -1))
        return sorted(waiting, key=lambda command: command.id)

    def lease(self, command: Command) -> Flag:
        """It only saves work: the ledger is what keeps a command from counting twice."""
        return Flag(self._redis, self._site, f"lease:{command.id}", _LEASE_SECONDS)

    def finish(self, command: Command, outcome: Outcome) -> None:
        pipeline = self._redis.pipeline()
        pipeline.set(self._outcome(command.id), outcome.model_dump_json(), ex=_OUTCOME_SECONDS)
        pipeline.lrem(self._waiting, 0, command.model_dump_json())
        pipeline.execute()

    def outcome(self, command: str) -> Outcome | None:
        text = self._redis.get(self._outcome(command))
        return Outcome.model_validate_json(text) if text else None

    def _outcome(self, command: str) -> str:
        return f"glasslog:private:{self._site}:outcome:{command}"
