"""Tells a report that arrives again from one that only looks alike."""

import hashlib
import json
from collections.abc import Callable, Iterable

from glasslog.steps.raw import Args, RawStep, Received

Lookup = Callable[[list[str]], dict[str, str]]


def short_hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


class Repeats:
    """Remembers, by fingerprint, the place that each report was given."""

    def __init__(self, batch: Iterable[Received], lookup: Lookup) -> None:
        self.learnt: dict[str, str] = {}
        marks = {mark for each in batch for mark in (*_marks(each), _twin_mark(each)) if mark}
        self._known = lookup(list(marks))

    def place_of(self, received: Received) -> str | None:
        if (marks := _marks(received)) and (place := self._known.get(marks[0])):
            return place
        if not (line := received.report.file_line):
            return None
        # Each reading of a line by `tail` cancels one by the publisher, and the other way round.
        reader, _, place = self._known.get(_twin_mark(received), "").partition(" ")
        if reader in ("", line.reader):
            return None
        self._learn({marks[0]: place, _twin_mark(received): ""})
        return place

    def note(self, received: Received, place: str) -> None:
        self._learn(dict.fromkeys(_marks(received), place))
        if line := received.report.file_line:
            self._learn({_twin_mark(received): f"{line.reader} {place}"})

    def _learn(self, places: dict[str, str]) -> None:
        self._known |= places
        self.learnt |= places


def _marks(received: Received) -> list[str]:
    """The first is the one to look for. Without an id or a time, a repeat may be real."""
    report, agent = received.report, received.agent
    if report.file_line:
        return [short_hash(agent, report.file_line.model_dump())]
    if report.id is None:
        content = report.model_dump(exclude={"root", "status", "duration_ms"})
        return [] if report.ts is None else [short_hash(agent, content)]
    if not isinstance(report, RawStep):
        return [short_hash(agent, report.run, report.id)]
    # Ids get reused, so the target counts too, unless a later report leaves it out.
    call = (agent, report.run, report.id, report.tool)
    target = (report.args or Args()).model_dump(exclude_none=True)
    return [short_hash(*call, target), short_hash(*call)] if target else [short_hash(*call)]


def _twin_mark(received: Received) -> str:
    line = received.report.file_line
    return short_hash(received.agent, line.digest) if line else ""
