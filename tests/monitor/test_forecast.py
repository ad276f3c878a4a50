"""A running job's progress and expected end."""

import pytest

from runtend.monitor.store import keys


def count(job, wording, steps, every_s=5):
    for step in steps:
        job.log(wording.format(step))
        job.monitor.advance(every_s, step=25)


def outlook(job):
    status = job.status()
    end_at = status["expected_end_at"]
    return status["progress"], end_at and round(end_at - job.monitor.now)


def succeed(monitor, seconds):
    job = monitor.watch(command="make")
    job.log("building")
    monitor.advance(seconds, step=25)
    job.end(exit_code=0)


@pytest.mark.parametrize("wording", ["step {}/40", "[{}/40] Building app.o", "epoch 1 {0}/40", "trial {}/40"])
def test_a_steady_counter_gives_the_share_and_the_end(monitor, wording):
    job = monitor.watch()
    count(job, wording, range(1, 6))
    count(job, wording.replace("epoch 1", "epoch 2"), range(6, 11))
    assert outlook(job) == (0.25, 145)


def test_lines_from_before_the_watch_began_do_not_count_towards_the_pace(monitor):
    job = monitor.watch()
    job.log(*(f"step {step}/40" for step in range(1, 6)))
    count(job, "step {}/40", range(6, 11))
    assert outlook(job) == (0.25, 145)


def test_a_pace_that_is_barely_measured_or_has_changed_gives_no_end(monitor):
    job = monitor.watch()
    count(job, "step {}/100", range(1, 4))
    assert outlook(job) == (0.03, None)
    count(job, "step {}/100", range(4, 10))
    count(job, "step {}/100", range(10, 14), every_s=12)
    assert outlook(job) == (0.13, None)


def test_a_counter_that_stands_still_or_is_out_of_contact_gives_no_end(monitor):
    still, lost = monitor.watch(), monitor.watch()
    for step in range(1, 9):
        still.log(f"step {step}/100")
        count(lost, "step {}/100", [step])
    lost.beating = False
    monitor.advance(40)
    assert outlook(still) == outlook(lost) == (0.08, None)


def test_one_epoch_is_not_taken_for_the_whole_job(monitor):
    beside, below = monitor.watch(), monitor.watch()
    count(beside, "epoch 1 batch {}/10", range(1, 9))
    below.log("Epoch 1/4")
    count(below, "{}/10 [====>]", range(1, 9))
    assert outlook(beside) == outlook(below) == (None, None)

    count(beside, "epoch 2 batch {}/10", range(1, 4))
    below.log("Epoch 2/4")
    count(below, "{}/10 [====>]", range(1, 4))
    assert (outlook(beside), outlook(below)) == ((None, None), (0.5, None))


def test_a_service_and_a_job_that_has_ended_have_neither(monitor):
    service, ended = monitor.watch(service=True), monitor.watch()
    count(service, "step {}/40", range(1, 7))
    count(ended, "step {}/40", range(1, 7))
    ended.end(exit_code=1)
    assert outlook(service) == outlook(ended) == (None, None)


def test_earlier_runs_give_the_end_until_it_is_overdue(monitor):
    succeed(monitor, 100)
    job = monitor.watch(command="make")
    job.log("building")
    monitor.advance(25, step=25)
    assert outlook(job) == (None, 75)
    monitor.advance(80, step=25)
    assert outlook(job) == (None, None)


def test_earlier_runs_that_disagree_give_no_end(monitor):
    succeed(monitor, 150)
    succeed(monitor, 25)
    job = monitor.watch(command="make")
    job.log("building")
    assert outlook(job) == (None, None)


def test_a_first_stage_gives_no_end_to_a_job_that_is_known_to_take_longer(monitor):
    succeed(monitor, 300)
    job = monitor.watch(command="make")
    count(job, "step {}/10", range(1, 7))
    assert outlook(job) == (0.6, None)


def test_progress_does_not_make_the_catalogue_read_the_job_again(monitor):
    job = monitor.watch()
    count(job, "step {}/40", [1])
    changes = monitor.redis.xlen(keys.LISTED)
    count(job, "step {}/40", range(2, 9))
    assert job.status()["last_line"] == "step 8/40"
    assert monitor.redis.xlen(keys.LISTED) == changes
