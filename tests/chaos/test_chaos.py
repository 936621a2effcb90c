"""A short run of `make chaos`."""

import pytest

from tests.chaos.safeguards import SAFEGUARDS
from tests.chaos.trial import run_trial


def test_the_promises_hold_through_every_kind_of_fault(tmp_path):
    result = run_trial(tmp_path, "ci", 13, "minio", longest=2)
    assert result.violations == []
    assert len(result.faults) == 13
    assert result.answers > 100
    assert result.entries.total() > 2


@pytest.mark.slow
def test_the_judge_notices_missing_safeguards(tmp_path):
    without = ["holding-back-drafts", "waiting-to-list"]
    result = run_trial(tmp_path, "ci", 6, "folder", 3, without, only=["repeat deliveries"])
    assert {found.kind for found in result.violations} >= {SAFEGUARDS[name][2] for name in without}
