"""Injects faults into running installations, and then shows that missing safeguards are noticed."""

import argparse
import logging
import shutil
import signal
import sys
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path

from tests.chaos.safeguards import SAFEGUARDS
from tests.chaos.trial import run_trial

FAULTS_PER_TRIAL = 125
SETUPS = (("folder", 1), ("minio", 1), ("folder", 0), ("minio", 1))
"""The store, and `cache_seconds`."""
_FAULTS_PER_PROOF = 12
_TRIES_PER_PROOF = 3


def hold_out(seed, faults):
    kinds, entries, answers, violations = Counter(), Counter(), 0, 0
    for done, (store, seconds) in zip(range(0, faults, FAULTS_PER_TRIAL), cycle(SETUPS)):
        folder, count = (
            Path(tempfile.mkdtemp(prefix="chaos-")),
            min(FAULTS_PER_TRIAL, faults - done),
        )
        result = run_trial(folder, f"{seed}.{done}", count, store, seconds)
        print(f"{store}, cache_seconds = {seconds}: {count} faults, ", end="")
        print(f"{result.entries['version']} versions, {len(result.violations)} violations")
        for violation in result.violations[:10]:
            print(f"  {violation.kind}: {violation.evidence}")
        if result.violations:
            print(f"  The store, the repository and the logs are in {folder}.")
        else:
            shutil.rmtree(folder)
        kinds, entries = kinds + result.faults, entries + result.entries
        answers, violations = answers + result.answers, violations + len(result.violations)
    print(f"Faults: {dict(kinds)}\nLedger entries: {dict(entries)}")
    print(f"{faults:,} faults, {answers:,} answers judged, {violations} violations")
    is_idle = faults >= FAULTS_PER_TRIAL and not (entries["pin"] and entries["revert"])
    return not violations and not is_idle


def is_noticed(seed, name):
    """Some need a fault to hit a narrow window, and so may take a few trials."""
    _, faults, expected = SAFEGUARDS[name]
    # With one second, busy replicas look at the ledger at almost the same moment.
    seconds = 3 if name == "waiting-to-list" else 0
    for turn in range(1, _TRIES_PER_PROOF + 1):
        with tempfile.TemporaryDirectory(prefix="chaos-") as folder:
            setup = {"cache_seconds": seconds, "without": [name], "only": faults, "longest": 4}
            result = run_trial(Path(folder), f"{seed}.{turn}", _FAULTS_PER_PROOF, "folder", **setup)
        if any(violation.kind == expected for violation in result.violations):
            print(f"Without {name}: caught as '{expected}' in {turn * _FAULTS_PER_PROOF} faults")
            return True
    print(f"Without {name}: NOT caught")
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--faults", type=int, default=1_000)
    parser.add_argument("--without", nargs="*", choices=SAFEGUARDS, default=list(SAFEGUARDS))
    options = parser.parse_args()
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    # So that it stops its servers, which are in sessions of their own.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)
    has_held = hold_out(options.seed, options.faults)
    noticed = [is_noticed(options.seed, name) for name in options.without]
    return 0 if has_held and all(noticed) else 1


if __name__ == "__main__":
    sys.exit(main())
