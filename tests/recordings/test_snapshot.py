import pytest

from tests.recordings.cases import JobCase, job_cases
from tests.recordings.snapshot import entry, saved_entries

CASES = job_cases()
SAVED = saved_entries()
ADVICE = "If the change is meant, run: python -m tests.recordings.snapshot"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_runtend_says_of_a_recording_what_the_snapshot_holds(case: JobCase) -> None:
    assert entry(case) == SAVED.get(case.name), ADVICE


def test_the_snapshot_holds_only_cases_that_exist() -> None:
    assert list(SAVED) == [case.name for case in CASES], ADVICE


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_faulty_recording_reaches_its_fault(case: JobCase) -> None:
    assert case.onset_s() <= case.rows()[-1]["at"]
