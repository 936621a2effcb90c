"""Keeps the last scan in the clone, so that a restart need not read every file again."""

import json
from contextlib import suppress
from pathlib import Path

from glasslog.ledger.chain import Ledger
from glasslog.ledger.state import State
from glasslog_publisher.rules import Hold
from glasslog_publisher.scan import Scan


class ScanCache:
    def __init__(self, clone: Path, ledger: Ledger) -> None:
        self._file = clone / "glasslog-scan.json"
        self._ledger = ledger

    def load(self, policy: str) -> Scan:
        with suppress(FileNotFoundError, ValueError):
            saved = json.loads(self._file.read_bytes())
            # A restored store may lack the files that a later scan had put there.
            if saved["policy"] == policy and self._ledger.holds(saved["seq"], saved["hash"]):
                held = {path: Hold(*hold) for path, hold in saved["scan"]["held"].items()}
                return Scan(**saved["scan"] | {"held": held})
        return Scan()

    def save(self, scan: Scan, policy: str, state: State) -> None:
        saved = {"policy": policy, "seq": state.seq, "hash": state.hash, "scan": vars(scan)}
        # Not atomic: a torn file is not JSON, and costs one full scan.
        self._file.write_text(json.dumps(saved))
