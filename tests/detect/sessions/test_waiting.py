"""Jobs and sessions, judged together."""

import pytest

from runtend.protocol.events import SourceChanged

POLLS = {
    "the host's tool": lambda session: session.call("job_output", "(no new output)", job_id="bash-77"),
    "a sleep": lambda session: session.bash("sleep 30; tail -1 train.log", "step=1 loss=2.0"),
    "a plain read": lambda session: session.bash("cat train.log", "step=1 loss=2.0"),
}


@pytest.fixture
def job(monitor):
    job = monitor.watch(job="bash-77")
    job.send(SourceChanged, source="/runs/train.log", condition="ok")
    job.train([2.0])
    return job


def poll(job, how, times):
    for _ in range(times):
        POLLS[how](job.session)
        job.session.read()


@pytest.mark.parametrize("how", POLLS)
def test_any_number_of_polls_of_a_healthy_job_is_fine_and_of_a_dead_one_gets_one_steer(job, how):
    job.monitor.configure(supervisor={"cooldown_s": 0})
    poll(job, how, 100 if how == "the host's tool" else 20)
    assert job.session.causes("steer") == []
    job.end(signal="SIGKILL")
    poll(job, how, 30)
    assert job.session.causes("steer") == ["dead_job"]


def test_a_look_at_what_a_dead_job_left_is_not_waiting(job):
    job.end(exit_code=1)
    for command in ("tail train.log", "head train.log", "grep -n Error train.log", "wc -l train.log"):
        job.session.bash(command, command)
    assert job.session.causes("steer") == []


def test_waiting_on_trouble_counts_once_the_reminder_was_seen(job):
    job.go_nan()
    for _ in range(5):
        POLLS["a sleep"](job.session)
    assert [message.kind for message in job.session.pending()] == ["reminder"]
    job.session.read()
    poll(job, "a sleep", 10)
    assert job.session.causes() == ["nan_loss", "dead_job"]


def test_polling_something_unwatched_is_left_alone_until_it_says_that_it_is_over(monitor):
    session = monitor.session()
    for _ in range(20):
        session.call("job_output", "[status: running]", job_id="bash-1")
    assert session.causes() == []
    for _ in range(6):
        session.call("job_output", "[status: completed, exit code: 1]", job_id="bash-1")
    assert session.causes() == ["cycle"]


def test_polling_a_relaunch_is_not_held_against_the_job_that_died(job):
    job.end(exit_code=1)
    again = job.session.watch(job="bash-78", command="python train.py > train.log")
    poll(again, "a sleep", 10)
    assert job.session.causes("steer") == []
    again.end(exit_code=1)
    poll(again, "a sleep", 3)
    assert job.session.causes("steer") == ["dead_job"]
