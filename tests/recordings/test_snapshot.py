import pytest

from tests.recordings.cases import RecordedJob, RecordedSession, job_cases, recorded_cases
from tests.recordings.snapshot import entry, saved_entries

CASES = recorded_cases()
SAVED = saved_entries()
ADVICE = "If the change is meant, run: python -m tests.recordings.snapshot"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_runtend_says_of_a_recording_what_the_snapshot_holds(case: RecordedJob | RecordedSession) -> None:
    assert entry(case) == SAVED.get(case.name), ADVICE


def test_the_snapshot_holds_only_cases_that_exist() -> None:
    assert list(SAVED) == [case.name for case in CASES], ADVICE


def test_each_job_was_recorded_until_its_fault_began() -> None:
    for case in job_cases():
        assert case.onset_s() <= case.rows()[-1]["at"], case.name
