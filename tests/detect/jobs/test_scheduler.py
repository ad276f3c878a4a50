import pytest

from runtend.protocol.events import Heartbeat, Scheduled


def scheduled(monitor, **state):
    job = monitor.watch(scheduler="Slurm job 7")
    job.send(Heartbeat, scheduled=Scheduled(**state))
    return job


def test_a_day_in_the_queue_is_not_silence_and_does_not_count_once_it_runs(monitor):
    job = scheduled(monitor, state="PENDING", waiting=True, reason="Priority")
    monitor.advance(3 * 3600, step=30)
    job.send(Heartbeat, scheduled=Scheduled(state="RUNNING"))
    job.log("loading the data")
    monitor.advance(120)
    assert job.session.causes() == []
    monitor.advance(3600, step=30)
    assert len(job.session.causes("reminder")) == 1


@pytest.mark.parametrize(("limit_s", "causes"), [(3600, ["time_limit"]), (4 * 3600, [])])
def test_a_job_too_slow_for_its_time_limit_is_told_once(monitor, limit_s, causes):
    job = scheduled(monitor, state="RUNNING", left_s=limit_s)
    for step in range(1, 60):
        job.log(f"step {step}/1000 loss={2 - step / 100:.2f}")
        job.send(Heartbeat, scheduled=Scheduled(state="RUNNING", left_s=limit_s - step * 10))
        monitor.advance(10, step=10)
    assert job.session.causes() == causes


@pytest.mark.parametrize(("loses_work", "causes"), [(True, ["requeued"]), (False, [])])
def test_one_restart_is_news_only_where_it_loses_the_work(monitor, loses_work, causes):
    job = scheduled(monitor, state="RUNNING")
    job.send(Heartbeat, scheduled=Scheduled(state="RUNNING", restarts=1, restart_loses_work=loses_work))
    assert job.session.causes() == causes


def test_a_job_that_is_requeued_and_held_is_not_said_to_start_over(monitor):
    job = scheduled(monitor, state="RUNNING")
    reason = "requeued and held after exit status 42"
    held = Scheduled(
        state="SPECIAL_EXIT", waiting=True, hopeless=True, reason=reason, restarts=1, restart_loses_work=True
    )
    job.send(Heartbeat, scheduled=held)
    monitor.advance(120)
    (reminder,) = job.session.pending()
    assert f"will not start until someone releases it: {reason}" in reminder.text
    assert "starts over" not in reminder.text
