"""The invariants about checks hold for a sound monitor, and fail for each way of breaking its schedule."""

import json

import pytest
from runtend.tasks import check

from runtend.detect.jobs.judge import asking
from runtend.monitor.store import keys
from tests.chaos.developer import PURPOSE
from tests.chaos.invariants import every_watch_is_still_checked, no_check_is_made_twice


class View:
    def __init__(self, job):
        self._job = job
        self._monitor = job.monitor

    def now(self):
        return self._monitor.now

    def pause(self):
        self._monitor.advance(20, step=10)

    def status(self, _):
        return self._job.status()

    def print_a_line(self, _):
        self._job.log(f"wrote shard {self._monitor.number()}")

    def ask_for_a_check(self, _):
        self._monitor.api.post(f"/v1/watches/{self._job.id}/check", headers=self._monitor.headers("ada"))


@pytest.fixture
def job(monitor, judge):
    """It has been calm for so long that its next check is minutes away."""
    monitor.configure(judge=judge.settings(), record_path="checks.jsonl")
    job = monitor.watch(service=True)
    job.work(100)
    assert job.status()["next_check_at"] > monitor.now + 120
    return job


def unchecked(job):
    return "\n".join(every_watch_is_still_checked(View(job), [job.ref]))


def row(at, generation, **fields):
    usual = {"watch": "w", "by": "host", "next_check_s": 30, "outage": None, "pulled_forward": False}
    return usual | {"at": at, "generation": generation} | fields


def test_both_hold_for_a_monitor_that_loses_and_repeats_tasks(monitor, job, tmp_path):
    monitor.queue.clear()
    monitor.copies = 3
    assert unchecked(job) == ""
    job.go_nan()
    job.work(60)
    rows = [json.loads(line) for line in (tmp_path / "checks.jsonl").read_text().splitlines()]
    assert {row["pulled_forward"] for row in rows} == {False, True}
    assert list(no_check_is_made_twice(rows)) == []


def test_a_check_that_is_only_scheduled_does_not_count(monitor, job):
    monitor.workers_up = False
    assert "has not been made" in unchecked(job)


def test_a_check_that_the_reconciler_has_forgotten_is_found(monitor, job):
    monitor.queue.clear()
    monitor.redis.zrem(keys.DUE, job.ref)
    assert "has not been made" in unchecked(job)


def test_a_watch_with_no_stated_time_is_found(monitor, job):
    monitor.redis.hdel(keys.WATCH + job.ref, "due_at")
    assert "no check to come" in unchecked(job)


def test_a_check_that_is_put_off_for_ever_is_found(job, monkeypatch):
    monkeypatch.setattr(check, "check_job", lambda *_: 60)
    assert "put off" in unchecked(job)


def test_a_printing_job_whose_verdict_comes_only_when_asked_for_is_found(monitor, judge, monkeypatch):
    monitor.configure(judge=judge.settings())
    job = monitor.watch(service=True, purpose=PURPOSE)
    job.work(600)
    assert list(every_watch_is_still_checked(View(job), [job.ref], printing=[job.ref])) == []
    monkeypatch.setattr(asking, "_until_due_s", lambda *_: 60)
    (broken,) = every_watch_is_still_checked(View(job), [job.ref], printing=[job.ref])
    assert "its verdict is still put off" in broken


@pytest.mark.parametrize(
    ("last", "again"),
    [
        pytest.param(row(0, 4), row(30, 4), id="the same turn"),
        pytest.param(row(0, 4), row(29.9, 5), id="just before the stated time"),
        pytest.param(row(0, 4), row(4.9, 5, pulled_forward=True), id="a second call for news"),
        pytest.param(row(0, 4, outage="passing"), row(20, 5, pulled_forward=True), id="within a backoff"),
    ],
)
def test_a_repeated_or_early_check_is_found_unless_two_masters_ran(last, again):
    assert len(list(no_check_is_made_twice([last, again]))) == 1
    assert len(list(no_check_is_made_twice([last, again], with_two_masters=[(40, 50)]))) == 1
    assert list(no_check_is_made_twice([last, again], with_two_masters=[(-1, 1)])) == []
