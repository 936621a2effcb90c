import os
import random
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest


def require(*names):
    """The first of these programs that is installed. Without one, skip; in CI, fail."""
    for name in names:
        if path := shutil.which(name):
            return path
    reason = f"{names[0]} is not installed; `make test` installs it where it can"
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return None


def free_port(count=1):
    """The first of `count` free ports in a row, below those that the kernel hands to clients."""
    while True:
        first = random.SystemRandom().randrange(15_000, 32_000)
        try:
            with ExitStack() as stack:
                for port in range(first, first + count):
                    stack.enter_context(socket.create_server(("127.0.0.1", port)))
        except OSError:
            continue
        return first


def eventually(condition, seconds=60, pause=0.02):
    """Returns the condition's first true value. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except OSError:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)


@contextmanager
def running(command, **options):
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            raise


def _process_table():
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="])
    rows = (line.split(None, 3) for line in listing.decode(errors="replace").splitlines())
    return {int(row[0]): (int(row[1]), row[-1]) for row in rows if not row[2].startswith("Z")}


def descendants(root):
    """Command lines by process id."""
    table, found, parents = _process_table(), {}, {root}
    while parents:
        children = {pid: args for pid, (parent, args) in table.items() if parent in parents}
        found |= children
        parents = set(children)
    return found


def alive(pids):
    return set(pids) & _process_table().keys()


def processes_naming(text):
    return [args for _, args in _process_table().values() if text in args]
