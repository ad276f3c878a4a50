import pytest

from tests.recordings.cases import job_cases
from tests.recordings.snapshot import FOR_TUNING, SET_ASIDE, entry

ADVICE = "If the change is meant, run: python -m tests.recordings.snapshot"


@pytest.mark.parametrize("case", FOR_TUNING.cases, ids=lambda case: case.name)
def test_runtend_says_of_a_recording_what_the_snapshot_holds(case):
    assert entry(case) == FOR_TUNING.read().get(case.name), ADVICE


def test_runtend_says_of_the_recordings_set_aside_what_their_snapshot_holds():
    """It tells only how many differ. Whoever knew which, or how, could tune the rules to them."""
    changed = SET_ASIDE.count_changed()
    assert changed == 0, f"{changed} of the {len(SET_ASIDE.cases)} recordings that are set aside changed. {ADVICE}"


@pytest.mark.parametrize("snapshot", [FOR_TUNING, SET_ASIDE], ids=["for tuning", "set aside"])
def test_a_snapshot_holds_only_its_own_cases(snapshot):
    saved_names = list(snapshot.read())
    assert saved_names == [case.name for case in snapshot.cases], ADVICE


def test_each_job_was_recorded_until_its_fault_began():
    for case in job_cases():
        assert case.onset_s() <= case.rows()[-1]["at"], case.name
