"""Holds what the visitors saw against git and the ledger. It uses none of Glasslog's own logic."""

import hashlib
import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.chaos.fleet import HOSTS
from tests.chaos.traffic import PAGES
from tests.chaos.visitors import LISTING

# For a replica to find its store again.
_RECOVERY_SECONDS = 3


class Violation(NamedTuple):
    kind: str
    evidence: str


def _host_id(host):
    return host and hashlib.sha256(host.encode()).hexdigest()


def in_the_ledger(entries, tips, asked):
    """`tips` are the commits that the branch has been at, and `asked` the operator's commands."""
    versions = [entry["payload"] for entry in entries if entry["kind"] == "version"]
    if (numbers := [each["version"] for each in versions]) != list(range(1, len(versions) + 1)):
        yield Violation("numbering", f"the versions are {numbers}")
    at = 0
    for version in versions:
        if version["commit"] in tips[at:]:
            at = tips.index(version["commit"], at)
        else:
            yield Violation("backwards", f"version {version['version']} is of an outdated commit")
    commands = Counter(entry["payload"].get("command") for entry in entries)
    if repeated := [command for command, times in commands.items() if command and times > 1]:
        yield Violation("unasked", f"the commands {repeated} were carried out twice")
    wanted = iter(
        (_host_id(body["host"]), body.get("version")) for _, route, body in asked if route == "pin"
    )
    for entry in entries:
        # Looking for one uses up those before it.
        if (
            entry["kind"] == "pin"
            and (entry["payload"]["host"], entry["payload"]["to"]) not in wanted
        ):
            yield Violation("unasked", f"the pin in entry {entry['seq']} is out of order")
            break


def _places(entries, files_of):
    """For a host, a path and what is seen there: the entries after which that is right."""
    places, commits, files, pins = defaultdict(list), {0: None}, {0: {}}, {}
    for host in HOSTS:
        for path, seen in ((LISTING, (0, None)), *((page, None) for page in PAGES)):
            places[host, path, seen].append(0)
    for entry in entries:
        payload = entry["payload"]
        if entry["kind"] == "version":
            commits[payload["version"]] = payload["commit"]
            files[payload["version"]] = files_of(payload["commit"])
        elif entry["kind"] == "pin":
            pins[payload["host"]] = payload["to"]
        for host in HOSTS:
            number = pins.get(_host_id(host)) or pins.get(None) or payload["version"]
            places[host, LISTING, (number, commits[number])].append(entry["seq"])
            for page in PAGES:
                places[host, page, files[number].get(page)].append(entry["seq"])
    return places


def in_what_was_seen(sights, entries, files_of, cache_seconds):
    """Each sight gets the earliest entry that explains it and is no older than these floors:
    for a page, all that was listed before; the replica's own earlier answers of the kind; and
    any page of any replica, once `cache_seconds` have passed; and for a listing, any other, once
    the longest wait to list has."""
    wait_to_list = cache_seconds and 2 * cache_seconds + 2
    places, floors, due = _places(entries, files_of), Counter(), []
    for sight in sorted(sights, key=lambda sight: sight.began):
        if sight.status not in (200, 404) or sight.path not in (LISTING, *PAGES):
            continue
        while due and due[0][0] < sight.began:
            _, floor, seq = heapq.heappop(due)
            floors[floor] = max(floors[floor], seq)
        own = f"{sight.replica} {sight.path == LISTING}"
        bounds = {"backwards": floors[own]}
        if sight.path != LISTING:
            bounds = {"listed but not live": floors["listed"], **bounds, "stale": floors["aged"]}
        else:
            bounds["stale"] = floors["long listed"]
        fitting = places.get((sight.host, sight.path, sight.seen), [])
        fitting = [seq for seq in fitting if not seq or entries[seq - 1]["ts"] <= sight.ended]
        if not fitting:
            yield Violation("partial", f"no version explains {sight}")
        elif passed := [kind for kind, floor in bounds.items() if floor > fitting[-1]]:
            yield Violation(passed[0], f"{sight} is of entry {fitting[-1]}, but {bounds}")
        else:
            seq = fitting[bisect_left(fitting, max(bounds.values()))]
            heapq.heappush(due, (sight.ended, own, seq))
            is_listing = sight.path == LISTING
            later = (
                {"listed": 0, "long listed": wait_to_list}
                if is_listing
                else {"aged": cache_seconds}
            )
            for floor, seconds in later.items():
                heapq.heappush(due, (sight.ended + seconds, floor, seq))


def in_the_answers(sights, outages):
    for sight in sights:
        if sight.leaked:
            yield Violation("leak", f"{sight}")
        is_excused = sight.status != 500 and any(
            outage.replica == sight.replica
            and outage.began <= sight.ended
            and sight.began <= outage.ended + _RECOVERY_SECONDS
            for outage in outages
        )
        if sight.status not in (200, 404) and not is_excused:
            yield Violation("partial" if sight.path in PAGES else "unanswered", f"{sight}")
