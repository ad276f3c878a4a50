import json

from runtend.core.jobs.checks import Check, Verdict
from runtend.store.dispatch import CHECK_QUEUE
from runtend.store.limits import LONG_QUEUE
from runtend.store.streams import Digested


def check_of(monitor):
    return Check(verdict=Verdict(at=monitor.now, by="rules", action="continue", next_check_s=60), evidence="")


def test_checks_start_after_ten_seconds_and_spread_out_while_all_is_well(monitor, tmp_path):
    monitor.configure(record_path="records/checks.jsonl")
    began, job = monitor.now, monitor.watch(purpose="serve", service=True)
    job.log("listening")
    monitor.advance(1800, step=10)
    rows = [json.loads(line) for line in (tmp_path / "records/checks.jsonl").read_text().splitlines()]
    assert [row["at"] - began for row in rows] == [10, 20, 50, 110, 230, 530, 1130, 1730]
    assert (rows[0]["purpose"], rows[0]["action"]) == ("serve", "continue")
    assert "listening" in rows[0]["evidence"]
    assert len(job.status()["checks"]) == 3


def test_trouble_pulls_the_next_check_forward_and_checks_go_on(monitor):
    job = monitor.watch()
    job.go_nan()
    assert job.status()["checks"][0]["verdict"]["action"] == "remind"
    made = job.status()["checks_made"]
    monitor.advance(40)
    assert job.status()["checks_made"] == made + 2


def test_tasks_delivered_three_times_count_once(monitor):
    monitor.copies = 3
    job = monitor.watch()
    job.log("working")
    monitor.advance(50)
    assert job.status()["checks_made"] == 3
    job.go_nan()
    assert len(job.session.read()) == 1


def test_the_reconciler_makes_up_for_lost_tasks(monitor):
    monitor.copies = 0
    job = monitor.watch()
    job.go_nan()
    monitor.advance(30)
    monitor.copies = 1
    monitor.advance(5)
    assert job.session.causes() == ["nan_loss"]
    monitor.queue.clear()
    made = job.status()["checks_made"]
    monitor.advance(20)
    assert job.status()["checks_made"] == made + 1


def test_resends_back_off_while_no_worker_is_up(monitor):
    monitor.watch()
    monitor.workers_up = False
    monitor.advance(300, step=2)
    assert len([task for task in monitor.queue if task[1]]) < 16


def test_a_lost_check_is_sent_again_only_once_a_long_queue_has_drained(monitor):
    job = monitor.watch()
    monitor.queue.clear()
    monitor.redis.rpush(CHECK_QUEUE, *["another watch's check"] * LONG_QUEUE)
    monitor.advance(30)
    assert job.status()["checks_made"] == 0
    monitor.redis.delete(CHECK_QUEUE)
    monitor.advance(2)
    assert job.status()["checks_made"] == 1


def test_a_check_that_outlived_its_lease_cannot_commit(monitor):
    job = monitor.watch()
    schedule = monitor.store.schedule
    frozen = schedule.claim(job.ref, 1, lease_s=20)
    assert schedule.claim(job.ref, 1, lease_s=20) is None
    monitor.advance(25)
    assert job.status()["checks_made"] == 1
    assert not schedule.commit(frozen, check_of(monitor))


def test_pulling_a_check_forward_leaves_the_one_in_flight_standing(monitor):
    job = monitor.watch()
    in_flight = monitor.store.schedule.claim(job.ref, 1, lease_s=20)
    job.go_nan()
    assert monitor.store.schedule.commit(in_flight, check_of(monitor))
    monitor.advance(1)
    assert [check["verdict"]["action"] for check in job.status()["checks"]] == ["remind", "continue"]


def test_a_digest_that_outlived_its_lease_cannot_commit(monitor):
    job = monitor.watch()
    monitor.workers_up = False
    job.go_nan()
    frozen = monitor.claim()
    assert monitor.claim() is None
    monitor.workers_up = True
    monitor.advance(15)
    late = job.session.pending()[0].model_copy(update={"id": "again"})
    assert not monitor.commit(frozen, Digested(frozen.state, send=[late]))
    assert len(job.session.read()) == 1


def test_events_that_arrive_during_a_digest_are_not_left_unread(monitor):
    job = monitor.watch()
    monitor.workers_up = False
    job.log("first")
    lease = monitor.claim()
    job.log("second")
    monitor.commit(lease, Digested(lease.state))
    (event,) = monitor.claim().events
    assert "second" in event


def test_a_failure_at_hour_eleven_reaches_the_resumed_session(monitor):
    session = monitor.session(name="long")
    job = session.watch()
    for quarter in range(44):
        job.log(f"wrote shard {quarter}")
        monitor.queue.clear()  # The worker restarts and forgets its countdowns.
        job.beating = False  # The adapter is gone for most of the time, too.
        monitor.advance(870, step=435)
        job.beating = True
        monitor.advance(30, step=30)
    job.session = monitor.session(name="long")
    job.go_nan()
    assert job.session.causes() == ["nan_loss"]
    assert job.status()["checks_made"] > 44
