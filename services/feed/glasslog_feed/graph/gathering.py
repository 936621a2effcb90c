"""Reads the graph's facts, through the same view as every other public route."""

import time
from bisect import bisect_right
from collections import defaultdict
from itertools import takewhile
from threading import Lock

from cachetools import LRUCache, cached

from glasslog.objects import Json
from glasslog.path_index import PathIndex
from glasslog.reader import View
from glasslog.versions import Edition
from glasslog_feed.activity import Activity
from glasslog_feed.graph.facts import Commit, Run, Step, Version

MOST_RUNS = 40
MOST_STEPS = 12_000
_MOST_VERSIONS = 300
_VERSIONS_AFTER_A_RUN = 10
_MOST_COMMITS = 50
_MOST_PATHS_TRACED = 200


def newest_runs(view: View, activity: Activity, upto: int, most: int) -> list[Run]:
    narration, steps = activity.scene().narration, 0
    runs: list[Run] = []
    running = {run.id for run in narration.runs if run.is_running(time.time())}
    for number in range(upto, max(upto - most, view.state.pruned.runs), -1):
        is_signed = number <= view.state.last_run and number not in view.state.unrecorded_runs
        run = (_signed_run if is_signed else _run)(view, activity, number)
        if run and runs and steps + len(run.steps) > MOST_STEPS:
            break
        if run:
            runs.append(run._replace(is_running=number in running))
            steps += len(run.steps)
    return runs


def neighbours(activity: Activity, runs: list[Run]) -> dict[int, tuple[str, int]]:
    """The runs just before and after these, which may own what happened meanwhile."""
    first, last = (runs[-1].id, runs[0].id) if runs else (1, 0)
    newest = activity.scene().narration.last_run
    numbers = [
        *range(max(first - 4, 1), first),
        *range(last + 1, min(last + MOST_RUNS, newest) + 1),
    ]
    return {each.id: (each.agent, each.started) for each in activity.archive.summaries(numbers)}


def versions_around(view: View, runs: list[Run], wanted: int | None) -> list[Version]:
    numbers = dict.fromkeys([wanted] if wanted else [])
    for run in runs:
        first = view.ledger.version_at(view.state, run.started - 1) + 1
        last = view.ledger.version_at(view.state, run.ended or time.time()) + _VERSIONS_AFTER_A_RUN
        numbers |= dict.fromkeys(
            range(min(last, view.state.version), first - 1, -1)[:_MOST_VERSIONS]
        )
    index = PathIndex.load(view.store, view.ledger)
    return view.store.each(lambda n: _version(view, index, n), list(numbers)[:_MOST_VERSIONS])


def last_change(view: View, path: str) -> int | None:
    """The version that made a file what it is."""
    touches = PathIndex.load(view.store, view.ledger).touches(path)
    return next((touch.version for touch in touches if touch.version <= view.state.version), None)


def run_behind(view: View, activity: Activity, number: int) -> int:
    """The newest run that this version can go with."""
    edition = Edition(view, number)
    words = map(view.changes.words, edition.commits[:_MOST_COMMITS])
    newest = activity.scene().narration.last_run
    if named := [each.run for each in words if each and each.run and each.run <= newest]:
        return max(named)

    def start_of(run: int) -> int:
        summary = activity.archive.summary(run)
        return summary.started if summary else 0

    return bisect_right(range(1, newest + 1), edition.entry.ts, key=start_of)


def _run(view: View, activity: Activity, number: int) -> Run | None:
    if (found := activity.run(number)) is None:
        return None
    shown = found.shown(view.state.disclosure)
    steps = [_step(view, step) for step in shown["steps"]]
    return Run(number, shown["agent"], shown["started"], steps, shown["ended"])


_signed_run = cached(
    LRUCache(50_000, getsizeof=lambda run: 10 + (len(run.steps) if run else 0)),
    key=lambda view, activity, number: (activity, number, view.state.disclosure),
    lock=Lock(),
)(_run)


def _weight(version: Version) -> int:
    return sum(len(commit.paths) + 5 for commit in version.commits)


def _step(view: View, step: Json) -> Step:
    paths = [step["path"]] if step["path"] else []
    if paths and step["about"] == "command":
        # A step has only a command's first path apart. The others are words of its public label.
        words = (word.rstrip("/") for word in step["target"].partition(paths[0])[2].split())
        paths += (word for word in words if word and view.manifest.find(word))
    fields = {name: step[name] for name in Step._fields if name != "paths"}
    return Step(**fields, paths=tuple(paths))


@cached(
    LRUCache(200_000, getsizeof=_weight),
    key=lambda view, index, number: (
        view.objects,
        number,
        view.state.wording,
        min(index.version, number),
    ),
    lock=Lock(),
)
def _version(view: View, index: PathIndex, number: int) -> Version:
    edition = Edition(view, number)
    paths, commits = [change.path for change in edition.files()], edition.commits[:_MOST_COMMITS]
    by_commit: dict[str | None, list[str]] = defaultdict(list)
    for path in paths[:_MOST_PATHS_TRACED] if index.version >= number else ():
        recent = takewhile(lambda touch: touch.version >= number, index.touches(path))
        for touch in recent:
            by_commit[touch.commit] += [path] * (touch.version == number)
    # The index follows a moment after the version.
    traced = {path for each in by_commit.values() for path in each}
    by_commit[commits[0] if len(commits) == 1 else None] += (p for p in paths if p not in traced)

    def commit(name: str | None) -> Commit:
        if not (words := view.changes.words(name) if name else None):
            return Commit(name, by_commit[name])
        is_own = words.actor.kind == "agent" and words.actor.name in view.site.agents
        return Commit(
            name, by_commit[name], words.msg, words.actor.name if is_own else None, words.run
        )

    return Version(
        number,
        edition.entry.ts,
        edition.derived_summary(),
        [*map(commit, [*reversed(commits), None])],
    )
