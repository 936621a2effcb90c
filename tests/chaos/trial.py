"""One installation's life: traffic and faults from a seed, and then the verdict."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from random import Random
from threading import Event
from typing import NamedTuple

from tests.chaos import aftermath, judge
from tests.chaos.faults import Faults
from tests.chaos.fleet import running_fleet
from tests.chaos.traffic import PAGES, Agent, Operator, Team
from tests.chaos.visitors import LISTING, Visitor, look
from tests.rigs.processes import eventually

_VISITORS = 3
_FAULTS_AT_ONCE = 3


class Result(NamedTuple):
    violations: list[judge.Violation]
    faults: Counter
    entries: Counter
    """By kind."""
    answers: int


def _shuffled_forever(kinds, random):
    while True:
        yield from random.sample(kinds, len(kinds))


def run_trial(folder, seed, count, store, cache_seconds=1, without=(), only=None, longest=60):
    """The seed fixes the faults and each actor's choices, but not how they interleave.
    `longest` bounds the seconds that a fault lasts."""
    with running_fleet(folder, store, cache_seconds, without) as fleet:
        eventually(lambda: (look(fleet, "a", "demo", LISTING).seen or [0])[0])
        _put_out_of_step(fleet, cache_seconds)
        team = Team(fleet, Random(f"{seed} team"))
        operator = Operator(fleet, Random(f"{seed} operator"), team)
        visitors = [Visitor(fleet, Random(f"{seed} visitor {n}")) for n in range(_VISITORS)]
        actors = [team, operator, Agent(fleet, Random(f"{seed} agent")), *visitors]
        faults = Faults(fleet, team, longest)
        kinds = islice(_shuffled_forever(only or list(faults.kinds), Random(seed)), count)
        _live_through(actors, faults, {f"{seed} {n}": kind for n, kind in enumerate(kinds)})

        # A killed publisher may hold a command's lease for 30 s.
        violations = [*aftermath.at_rest(fleet, team, operator, patience=60)]
        entries = aftermath.stored_entries(fleet)
        sights = [sight for visitor in visitors for sight in visitor.sights]
        violations += judge.in_the_ledger(entries, fleet.forge.tips(), operator.asked)
        violations += judge.in_what_was_seen(sights, entries, fleet.forge.files, cache_seconds)
        violations += judge.in_the_answers(sights, faults.outages)
        violations += aftermath.in_the_past(fleet, entries)
        violations += aftermath.in_storage(fleet)
    answers = sum(sight.status in (200, 404) for sight in sights)
    return Result(violations, faults.done, Counter(entry["kind"] for entry in entries), answers)


def _put_out_of_step(fleet, cache_seconds):
    """Busy replicas that once look at the ledger in the same second go on doing so."""
    if cache_seconds > 1:
        time.sleep(cache_seconds)
        for replica in fleet.edges:
            look(fleet, replica, "demo", PAGES[0])
            time.sleep(1)


def _live_through(actors, faults, kinds_by_seed):
    over = Event()

    def keep_acting(actor):
        while not over.is_set():
            actor.act()

    with ThreadPoolExecutor(len(actors)) as cast, ThreadPoolExecutor(_FAULTS_AT_ONCE) as mishaps:
        acting = cast.map(keep_acting, actors)
        try:
            list(mishaps.map(faults.inject, kinds_by_seed.values(), map(Random, kinds_by_seed)))
        finally:
            over.set()
        list(acting)
