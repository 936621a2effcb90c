import pytest

from tests.chaos import judge
from tests.chaos.faults import Outage
from tests.chaos.fleet import HOSTS
from tests.chaos.traffic import PAGES
from tests.chaos.visitors import LISTING, Sight

HOST, PAGE = HOSTS[0], PAGES[0]


def ledger(*payloads):
    kinds = ("version" if "commit" in payload else "pin" for payload in payloads)
    return [
        {"seq": seq, "ts": seq * 10, "kind": kind, "payload": payload}
        for seq, (kind, payload) in enumerate(zip(kinds, payloads, strict=True), 1)
    ]


ONE, TWO = {"version": 1, "commit": "one"}, {"version": 2, "commit": "two"}
PIN = {"version": 2, "host": None, "to": 1, "command": "c"}
ASKED = [("PUT", "pin", {"host": None, "version": 1})]


def sight(replica, at, seen, status=200):
    path = LISTING if isinstance(seen, tuple) else PAGE
    return Sight(replica, HOST, path, at, at + 0.01, status, seen)


@pytest.mark.parametrize(
    ("sights", "expected"),
    [
        ([sight("a", 21, "two"), sight("b", 21.5, "one")], []),
        ([sight("a", 21, "two"), sight("b", 23, "one")], ["stale"]),
        ([sight("a", 21, "two"), sight("a", 21.5, "one")], ["backwards"]),
        ([sight("a", 21, (2, "two")), sight("a", 22, (1, "one"))], ["backwards"]),
        ([sight("a", 21, (2, "two")), sight("b", 21.1, "one")], ["listed but not live"]),
        ([sight("a", 21, (2, "two")), sight("a", 31, "one")], []),
        ([sight("a", 21, (2, "two")), sight("b", 22, (1, "one"))], []),
        ([sight("a", 21, (2, "two")), sight("b", 26, (1, "one"))], ["stale"]),
        ([sight("a", 15, "two")], ["partial"]),
        ([sight("a", 21, "half of two")], ["partial"]),
        ([sight("a", 21, (2, "one"))], ["partial"]),
        ([sight("a", 21, (2, "two")), sight("a", 22, None, 404)], ["listed but not live"]),
    ],
)
def test_a_sight_must_fit_a_version_that_is_neither_too_old_nor_to_come(sights, expected):
    found = judge.in_what_was_seen(sights, ledger(ONE, TWO, PIN), lambda c: {PAGE: c}, 1)
    assert [violation.kind for violation in found] == expected


@pytest.mark.parametrize(
    ("payloads", "tips", "asked", "expected"),
    [
        ([ONE, TWO, PIN], ["one", "skipped", "two"], ASKED, set()),
        ([ONE, TWO], ["two", "one"], [], {"backwards"}),
        ([ONE, TWO | {"version": 1}], ["one", "two"], [], {"numbering"}),
        ([ONE, TWO, PIN], ["one", "two"], [], {"unasked"}),
        ([ONE, TWO, PIN, PIN], ["one", "two"], ASKED * 2, {"unasked"}),
    ],
)
def test_the_ledger_must_follow_the_branch_and_the_operator(payloads, tips, asked, expected):
    assert {found.kind for found in judge.in_the_ledger(ledger(*payloads), tips, asked)} == expected


@pytest.mark.parametrize(
    ("refused", "violations"),
    [
        (("a", 11, None, 503), 0),
        (("b", 11, None, 503), 1),
        (("a", 11, None, 500), 1),
        (("a", 20, None, None), 1),
    ],
)
def test_only_its_own_outage_excuses_a_replica(refused, violations):
    assert len([*judge.in_the_answers([sight(*refused)], [Outage("a", 10, 12)])]) == violations
