"""It never shows green while blind, and never mistakes its own blindness for the job's trouble."""

import pytest

from runtend.detect.jobs.detection import JobDetection
from runtend.monitor.store import keys
from runtend.protocol.events import Ended, SourceChanged


def test_no_output_is_not_health(monitor):
    job = monitor.watch()
    monitor.advance(10)
    assert job.status()["health"] == "no_readable_output"
    assert job.status()["checks"][0]["verdict"]["action"] == "unsure"


@pytest.mark.parametrize("condition", ["missing", "unreadable"])
def test_a_failing_log_gives_one_notice_and_one_recovery(monitor, condition):
    job = monitor.watch(quiet_for_s=30)
    job.log("starting")
    job.send(SourceChanged, source="/data/train.log", condition=condition)
    monitor.advance(120)
    (notice,) = job.session.read()
    assert f"/data/train.log is {condition}" in notice.summary
    assert job.status()["health"] == "no_readable_output"
    assert f"/data/train.log: {condition}" in job.status()["checks"][0]["evidence"]
    job.log("here now", source="/data/train.log")
    job.send(SourceChanged, source="/data/train.log", condition="ok")
    monitor.advance(20)
    assert [message.kind for message in job.session.read()] == ["notice", "notice"]
    assert job.status()["health"] == "ok"


def test_a_log_that_appears_in_a_moment_needs_no_notice(monitor):
    job = monitor.watch()
    job.send(SourceChanged, source="a.log", condition="missing")
    monitor.advance(2)
    job.send(SourceChanged, source="a.log", condition="ok")
    assert job.status()["messages"] == []


def test_a_log_that_the_job_creates_after_its_imports_needs_no_notice(monitor):
    job = monitor.watch(command="python train.py")
    job.send(SourceChanged, source="a.log", condition="missing")
    monitor.advance(45)
    assert job.status()["health"] == "no_readable_output"
    job.send(SourceChanged, source="a.log", condition="ok")
    job.log("step 1", source="a.log")
    assert job.status()["messages"] == []

    job.send(SourceChanged, source="a.log", condition="missing")
    monitor.advance(10)
    assert job.session.causes("notice") == ["source_missing"]


@pytest.mark.parametrize(("exit_code", "causes"), [(0, ["source_missing"]), (1, [])])
def test_a_job_that_succeeds_without_ever_creating_its_log_gets_one_notice(monitor, exit_code, causes):
    job = monitor.watch(command="python train.py", end_is_seen=True)
    job.send(SourceChanged, source="a.log", condition="missing")
    monitor.advance(30)
    job.send(Ended, how="exited", exit_code=exit_code)
    monitor.advance(30)
    assert [message.cause for message in job.session.read()] == causes


@pytest.mark.parametrize(
    ("spec", "gap_s", "fine_s", "reported_s"),
    [
        ({}, 5, 600, 680),
        ({}, 120, 1200, 1280),
        ({"quiet_for_s": 60}, 5, 60, 80),
        ({"quiet_for_s": 1500}, 5, 1500, 1580),
    ],
)
def test_silence_counts_only_past_the_jobs_allowance(monitor, spec, gap_s, fine_s, reported_s):
    job = monitor.watch(**spec)
    for shard in range(4):
        monitor.advance(gap_s, step=20)
        job.log(f"wrote shard {shard}")
    monitor.advance(fine_s, step=20)
    assert job.session.read() == []
    monitor.advance(reported_s - fine_s, step=20)
    assert job.session.causes() == ["silence"]


def test_a_service_may_be_silent(monitor):
    job = monitor.watch(service=True)
    job.log("listening")
    monitor.advance(1000, step=25)
    assert job.session.read() == []


def test_time_that_a_machine_slept_is_not_silence(monitor):
    job = monitor.watch(quiet_for_s=60)
    job.log("working")
    job.beating = False
    monitor.advance(8 * 3600, step=1800)
    job.beating = True
    monitor.advance(30)
    assert job.session.read() == []
    assert job.status()["health"] == "ok"


def test_a_network_fault_is_lost_contact_and_leaves_no_stale_reminder(monitor):
    job = monitor.watch()
    job.go_nan()
    job.session.online = False
    job.recover()
    job.go_nan()
    for shard in range(120):
        job.log(f"wrote shard {shard}")
        monitor.advance(5)
    job.recover()
    job.log("the last line")
    assert job.status()["health"] == "lost_contact"

    job.session.reconnect()
    monitor.ingest("ada", job.session.last_batch)  # Its answer was lost.
    monitor.work()
    assert job.session.read() == []
    status = job.status()
    assert (status["health"], status["tail"][-1]) == ("ok", "the last line")
    assert status["sources"][0]["lines"] == 5 + 6 + 5 + 120 + 6 + 1


def test_messages_wait_until_the_digest_has_caught_up_with_an_outage(monitor):
    job = monitor.watch()
    job.go_nan()
    job.session.online = False
    monitor.advance(60)
    monitor.workers_up = False
    job.session.reconnect()
    assert job.session.pending() == []
    monitor.workers_up = True
    monitor.work()
    assert job.session.causes() == ["nan_loss"]


def test_a_session_on_another_machine_hears_of_lost_contact_once(monitor):
    job = monitor.watch()
    job.beating = False
    monitor.advance(3 * 3600, step=600)
    assert job.session.causes() == ["lost_contact"]
    job.log("back")
    assert job.session.causes("notice") == ["lost_contact", "lost_contact"]


def test_a_watch_whose_link_never_returns_is_given_up(monitor):
    job = monitor.watch()
    job.beating = False
    monitor.advance(4 * 24 * 3600, step=12 * 3600)
    assert job.status()["outcome"] == "abandoned"


def test_workers_that_are_down_show_in_status(monitor):
    job = monitor.watch()
    job.log("working")
    monitor.workers_up = False
    monitor.advance(60)
    assert job.status()["health"] == "monitor_failing"


@pytest.mark.parametrize("broken", ["read", "findings"])
def test_a_bug_in_the_rules_is_told_to_the_session_and_watching_goes_on(monitor, monkeypatch, broken):
    job = monitor.watch()
    with monkeypatch.context() as patch:
        patch.setattr(JobDetection, broken, lambda *_, **__: 1 / 0)
        job.log("one")
        job.log("two")
        (notice,) = job.session.read()
        assert "ZeroDivisionError" in notice.summary
        assert job.status()["health"] == "monitor_failing"
    monitor.advance(45)
    job.go_nan()
    assert job.session.causes() == ["monitor_failing", "monitor_failing", "nan_loss"]


def test_a_state_that_cannot_be_read_is_told_and_rebuilt(monitor):
    job = monitor.watch()
    job.go_nan()
    job.session.read()
    monitor.redis.hset(keys.WATCH + job.ref, "state", "{torn")
    job.log("more")
    job.session.read()
    job.go_nan()
    messages = job.session.read()
    assert [message.cause for message in messages] == ["nan_loss", "monitor_failing", "nan_loss", "monitor_failing"]
    assert len({message.id for message in messages}) == 4
