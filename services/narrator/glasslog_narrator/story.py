"""Folds reports into runs, each agent's status and the tails of steps."""

import hashlib
import json
from collections.abc import Callable

from glasslog.steps.narration import (
    SILENCE_SECONDS,
    TAIL_LENGTH,
    WIRE_LENGTH,
    AgentState,
    Narration,
    OpenRun,
    Step,
)
from glasslog.steps.raw import Heartbeat, RawStep, Received
from glasslog_narrator.labels.labeller import Labeller
from glasslog_narrator.labels.tools import public_tool

MAX_RUN_STEPS = 10_000
MAX_OPEN_RUNS = 16
_CLOCK_SKEW_SECONDS = 300
# Late steps come in batches, so their run waits a little for more.
_LINGER_SECONDS = 5

StartRun = Callable[[int, str, int], int]


def fingerprint(received: Received) -> str | None:
    """Equal for two arrivals of one report. Without an id or a time, a repeat may be real."""
    report = received.report
    if report.id is not None:
        return _hash(received.agent, type(report).__name__, report.run, report.id)
    if report.ts is not None:
        content = report.model_dump(exclude={"root", "status", "duration_ms"})
        return _hash(received.agent, content)
    return None


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


class Story:
    """Changes `narration` in place, and collects what must be stored."""

    def __init__(self, narration: Narration, seen: dict[str, str], start_run: StartRun) -> None:
        self.steps: list[Step] = []
        self.ended: dict[int, int] = {}
        """The times at which runs ended."""
        self.newly_seen: dict[str, str] = {}
        """For each fingerprint, the `run:n` of its step."""
        self._narration = narration
        self._seen = seen
        self._start_run = start_run

    def take(self, received: Received, mark: str | None, labeller: Labeller) -> None:
        report, name = received.report, received.agent
        ts = received.at if report.ts is None else report.ts
        if ts > received.at + _CLOCK_SKEW_SECONDS:
            ts = received.at
        self._narration.agents.setdefault(name, AgentState())
        earlier = (self.newly_seen.get(mark) or self._seen.get(mark)) if mark else None
        if isinstance(report, Heartbeat):
            place = "heartbeat"
            if not earlier:
                self._heartbeat(name, report, ts, received.at)
        else:
            step = _labelled(name, report, ts, labeller)
            if place := earlier or self._awaiting_permission(step, report):
                self._advance(step, place, ts)
            else:
                place = self._add(step, self._run_for(name, report.run, ts, received.at))
        if mark and not earlier:
            self.newly_seen[mark] = place

    def end_silent_runs(self, now: float) -> None:
        for run in list(self._narration.runs):
            if not run.is_running(now) and now - run.heard > _LINGER_SECONDS:
                self._end(run, run.last)

    def _heartbeat(self, name: str, beat: Heartbeat, ts: float, now: float) -> None:
        agent = self._narration.agents[name]
        if beat.interval_ms is not None:
            agent.interval_ms = round(beat.interval_ms)
        if beat.running:
            self._run_for(name, beat.run, ts, now)
        else:
            keys = (None, _hash(beat.run))
            for run in self._runs_of(name):
                # A stop that comes late does not end the run that has begun since.
                if (beat.run is None or run.key in keys) and int(run.last) <= ts:
                    self._end(run, ts if ts - run.last < SILENCE_SECONDS else run.last)
            agent.stopped = max(agent.stopped, ts)
        if beat.next_run is not None:
            agent.next_run = int(beat.next_run)
        elif agent.next_run is None and agent.interval_ms and not beat.running:
            agent.next_run = int(ts + agent.interval_ms / 1000)

    def _run_for(self, name: str, run_name: str | None, ts: float, now: float) -> OpenRun:
        narration, agent = self._narration, self._narration.agents[name]
        key = None if run_name is None else _hash(run_name)
        is_old = ts < now - SILENCE_SECONDS
        late = is_old or ts < int(agent.stopped)
        run = self._find_run(name, key, is_old=is_old, late=late)
        if run and (ts - run.last >= SILENCE_SECONDS or run.steps >= MAX_RUN_STEPS):
            self._end(run, run.last)
            run = None
        run = run or self._start(name, key, ts, now, past=late)
        run.key = run.key or key
        run.last, run.heard = max(run.last, ts), now
        narration.actions += 1
        agent.acted = max(agent.acted, (int(ts), narration.actions))
        agent.last_run = max(agent.last_run or 0, int(ts))
        return run

    def _find_run(self, name: str, key: str | None, *, is_old: bool, late: bool) -> OpenRun | None:
        """The run of that name; else one that has no name yet; or, for no name, the latest."""
        fitting = [
            run
            for run in self._runs_of(name)
            if (late if run.past else not is_old)
            and (key in (None, run.key) or (run.key is None and not run.steps))
        ]
        return max(fitting, key=lambda run: (run.key == key, run.heard), default=None)

    def _start(self, name: str, key: str | None, ts: float, now: float, *, past: bool) -> OpenRun:
        narration, agent = self._narration, self._narration.agents[name]
        if len(others := self._runs_of(name)) >= MAX_OPEN_RUNS:
            quietest = min(others, key=lambda run: run.last)
            self._end(quietest, quietest.last)
        if not past and agent.next_run is not None and agent.next_run <= ts + _CLOCK_SKEW_SECONDS:
            agent.next_run = None
        narration.last_run = self._start_run(narration.last_run, name, int(ts))
        run = OpenRun(id=narration.last_run, agent=name, key=key, past=past, last=ts, heard=now)
        narration.runs.append(run)
        return run

    def _end(self, run: OpenRun, ts: float) -> None:
        agent = self._narration.agents[run.agent]
        self._narration.runs.remove(run)
        self.ended[run.id] = int(ts)
        agent.last_run = max(agent.last_run or 0, int(ts))
        self._rewrite_tails(run.agent, lambda step: step.closed() if step.run == run.id else step)

    def _add(self, step: Step, run: OpenRun) -> str:
        run.steps += 1
        step = step.model_copy(update={"run": run.id, "n": run.steps})
        self.steps.append(step)
        tails = (self._narration.agents[step.agent].steps, self._narration.wire)
        for tail, length in zip(tails, (TAIL_LENGTH, WIRE_LENGTH), strict=True):
            tail.append(step)
            tail.sort(key=lambda each: each.ts)
            del tail[:-length]
        return f"{step.run}:{step.n}"

    def _awaiting_permission(self, step: Step, report: RawStep) -> str:
        """Claude Code's request for permission has no id. It is about the call just reported."""
        if report.status == "waiting" and report.id is None:
            for last in self._narration.agents[step.agent].steps[-1:]:
                if (last.tool, last.label, last.status) == (step.tool, step.label, "running"):
                    return f"{last.run}:{last.n}"
        return ""

    def _advance(self, later: Step, place: str, ts: float) -> None:
        number, n = map(int, place.split(":"))
        run = next((run for run in self._narration.runs if run.id == number), None)
        if run is None or later.status in (None, "running"):
            return
        run.last = max(run.last, ts)
        self.steps.append(later.model_copy(update={"run": number, "n": n}))
        self._rewrite_tails(
            run.agent, lambda s: s.advanced_by(later) if (s.run, s.n) == (number, n) else s
        )

    def _rewrite_tails(self, name: str, rewrite: Callable[[Step], Step]) -> None:
        for tail in (self._narration.agents[name].steps, self._narration.wire):
            tail[:] = map(rewrite, tail)

    def _runs_of(self, name: str) -> list[OpenRun]:
        return [run for run in self._narration.runs if run.agent == name]


def _labelled(agent: str, raw: RawStep, ts: float, labeller: Labeller) -> Step:
    """Not yet placed in a run."""
    tool, kind = public_tool(raw.tool)
    label, fuller = labeller.label(raw)
    return Step(
        run=0,
        n=0,
        ts=int(ts),
        agent=agent,
        tool=tool,
        kind=kind,
        status=raw.status,
        duration_ms=None if raw.duration_ms is None else round(raw.duration_ms),
        label=label,
        disclosed_label=fuller,
        disclosure=labeller.disclosure if fuller else None,
    )
