"""Requests a second, by wrk, for servers that take turns."""

import re
import subprocess
import time
from pathlib import Path
from statistics import median

from tests.rigs.processes import require

SECONDS = 2
TURNS = 7
CONNECTIONS = 32


def settle():
    """Until the last turn's backlog is worked off, or for half a minute."""

    def idle_and_all():
        ticks = list(map(int, Path("/proc/stat").read_text().split()[1:9]))
        return ticks[3], sum(ticks)

    for _ in range(150):
        before = idle_and_all()
        time.sleep(0.2)
        idle, whole = (now - then for now, then in zip(idle_and_all(), before, strict=True))
        if idle > 0.85 * whole:
            return


def rate(url, *options, seconds=SECONDS):
    settle()
    command = [require("wrk"), "--threads", "1", "--connections", f"{CONNECTIONS}"]
    said = subprocess.check_output(
        [*command, "--duration", f"{seconds}", "--timeout", "10", *options, url], text=True
    )
    assert "Non-2xx" not in said, said
    return float(re.search(r"Requests/sec: +([\d.]+)", said)[1])


def rates(*loads):
    """The median of each, which is a URL and wrk's options."""
    for load in loads:
        rate(*load, seconds=1)
    turns = [[rate(*load) for load in loads] for _ in range(TURNS)]
    return list(map(median, zip(*turns, strict=True)))
