import json

from runtend.tasks.check import run_check

from runtend.monitor.store import keys
from runtend.monitor.store.connection.dispatch import CHECK_QUEUE
from runtend.monitor.store.limits import LONG_QUEUE
from runtend.monitor.store.work.digested import Digested
from runtend.protocol.checks import Check, Verdict


def check_of(monitor):
    return Check(verdict=Verdict(at=monitor.now, by="rules", action="continue", next_check_s=60), evidence="")


def run_the_checks_alone(monitor, seconds):
    """The judge's workers go on while the digest's are dead or frozen."""
    for _ in range(2 * seconds):
        monitor.now += 0.5
        for task in [task for task in monitor.queue if task[1] and task[0] <= monitor.now]:
            monitor.queue.remove(task)
            run_check(monitor.context, *task[1])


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
    monitor.now += 10
    schedule = monitor.store.schedule
    frozen = schedule.claim(job.ref, 1, lease_s=20)
    assert schedule.claim(job.ref, 1, lease_s=20) is None
    monitor.advance(25)
    assert job.status()["checks_made"] == 1
    assert not schedule.commit(frozen, check_of(monitor))


def test_pulling_a_check_forward_leaves_the_one_in_flight_standing(monitor):
    job = monitor.watch()
    monitor.now += 10
    in_flight = monitor.store.schedule.claim(job.ref, 1, lease_s=20)
    job.go_nan()
    assert monitor.store.schedule.commit(in_flight, check_of(monitor))
    monitor.advance(1)
    assert [check["verdict"]["action"] for check in job.status()["checks"]] == ["remind", "continue"]


def test_a_digest_that_has_not_read_the_last_verdict_does_not_bring_on_a_second_call(monitor, judge):
    monitor.configure(judge=judge.settings())
    job = monitor.watch()
    monitor.workers_up = False
    job.log("a line that is news")
    slow = monitor.claim()
    run_the_checks_alone(monitor, seconds=10)
    assert len(judge.requests) == 1
    assert monitor.commit(slow, Digested(slow.state, check_in_s=0))
    run_the_checks_alone(monitor, seconds=1)
    assert len(judge.requests) == 1


def test_the_judge_is_not_asked_the_same_again_while_no_digest_runs(monitor, judge):
    monitor.configure(judge=judge.settings())
    job = monitor.watch()
    monitor.workers_up = False
    run_the_checks_alone(monitor, seconds=29)
    assert len(judge.requests) == 1
    monitor.workers_up = True
    job.work(30)
    assert len(judge.requests) == 2


def test_checks_that_wait_for_a_digest_back_off(monitor):
    job = monitor.watch()
    monitor.workers_up = False
    run_the_checks_alone(monitor, seconds=300)
    assert len(job.status()["checks"]) == 1
    assert int(monitor.redis.hget(keys.WATCH + job.ref, "generation")) < 16


def test_a_verdict_that_is_lost_from_its_stream_holds_up_no_check(monitor):
    job = monitor.watch()
    monitor.workers_up = False
    run_the_checks_alone(monitor, seconds=10)
    monitor.redis.delete(keys.STREAM + job.ref)
    run_the_checks_alone(monitor, seconds=10)
    assert len(job.status()["checks"]) == 2


def test_a_countdown_that_comes_early_is_sent_again_for_the_stated_time(monitor):
    """A worker's clock may be ahead, and a new master gives out a lost generation for another time."""
    job = monitor.watch()
    due_at = job.status()["next_check_at"]
    monitor.queue.clear()
    run_check(monitor.context, job.ref, 1)
    assert job.status()["checks"] == []
    monitor.advance(10)
    assert [check["verdict"]["at"] for check in job.status()["checks"]] == [due_at]


def test_a_condition_is_judged_soon_after_a_job_that_was_quiet_prints_again(monitor, judge):
    monitor.configure(judge=judge.settings())
    job = monitor.watch(purpose="tell me if a shard is out of order", service=True)
    job.work(10)
    monitor.advance(100)
    assert len(judge.requests) == 1
    job.work(120)
    assert len(judge.requests) > 1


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
