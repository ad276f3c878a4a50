"""The rows of the Limits table in docs/guarantees.md that no other folder tests, at their very edges."""

import json
import os
import time

import pytest

from runtend.link.sending.spool import left_behind
from runtend.monitor.store import keys
from tests.properties.test_ingest import post

DAY_S = 24 * 3600
OUTPUT = {"type": "output", "seq": 1, "at": 1, "watch": "w", "source": "stdout"}


def batch(*events):
    return json.dumps({"spool": "a", "events": events}).encode()


@pytest.mark.parametrize(
    ("body", "limit", "status", "field"),
    [
        (lambda size: batch().ljust(size), 1024 * 1024, 413, "body"),
        (lambda count: batch(*(OUTPUT | {"seq": n + 1} for n in range(count))), 500, 422, "events"),
        (lambda count: batch(OUTPUT | {"lines": ["x"] * count}), 2000, 422, "events.0.output.lines"),
        (lambda size: batch(OUTPUT | {"lines": ["损" * size]}), 4000, 422, "events.0.output.lines.0"),
    ],
    ids=["bytes", "events", "lines", "characters"],
)
def test_a_request_is_taken_at_its_limit_and_refused_by_name_past_it(emptied, body, limit, status, field):
    assert post(emptied(), body(limit)).status_code == 200
    answer = post(emptied(), body(limit + 1))
    assert answer.status_code == status
    assert field in answer.json()["detail"]
    assert str(limit) in answer.json()["detail"]


def test_a_batch_for_a_full_stream_is_refused_and_can_be_sent_again(emptied):
    monitor = emptied()
    job = monitor.watch()
    body = batch(OUTPUT | {"watch": job.id, "lines": ["kept"]})
    monitor.redis.hset(keys.WATCH + job.ref, "unread_bytes", 8 * 1024 * 1024 + 1)
    answer = post(monitor, body)
    assert (answer.status_code, "no worker has read" in answer.json()["detail"]) == (429, True)
    monitor.redis.hset(keys.WATCH + job.ref, "unread_bytes", 8 * 1024 * 1024)
    assert post(monitor, body).status_code == 200
    monitor.work()
    assert job.status()["tail"] == ["kept"]


def test_only_the_latest_500_sessions_are_kept(emptied):
    monitor = emptied()
    monitor.redis.zadd(keys.SESSIONS + "ada", {f"ada/later{n}": monitor.now + 9 for n in range(499)})
    first = monitor.session()
    assert first.status()["supervision"]
    monitor.now += 1
    second = monitor.session()
    assert not monitor.redis.keys(f"*[/:]{first.id}")
    assert monitor.redis.ttl(keys.SESSION + f"ada/{second.id}") == pytest.approx(7 * DAY_S, abs=60)


def test_only_the_latest_3_checks_are_kept(emptied):
    monitor = emptied()
    job = monitor.watch()
    monitor.advance(300, step=25)
    assert job.status()["checks_made"] > monitor.redis.llen(keys.CHECKS + job.ref) == 3


def test_the_oldest_of_201_unseen_messages_is_withdrawn(emptied):
    monitor = emptied()
    session = monitor.session()
    first, second = session.watch(), session.watch()
    first.go_nan()
    monitor.redis.rpush(keys.OUTBOX + f"ada/{session.id}", *(f"ada/other.{n}" for n in range(199)))
    assert first.receipts() == [("reminder", "queued")]
    second.go_nan()
    assert (first.receipts(), second.receipts()) == ([("reminder", "withdrawn")], [("reminder", "queued")])


@pytest.mark.parametrize(("ages_s", "kept"), [(range(0, 12_060, 60), 200), ([6.9 * DAY_S, 7.1 * DAY_S], 1)])
def test_the_oldest_spools_left_behind_are_deleted(tmp_path, ages_s, kept):
    paths = [tmp_path / f"{number}.db" for number in range(len(ages_s))]
    for path, age_s in zip(paths, ages_s, strict=True):
        path.touch()
        os.utime(path, (time.time() - age_s,) * 2)
    spools = left_behind(tmp_path, 1024)
    assert next(spools).id == paths[kept - 1].stem
    assert set(tmp_path.glob("*.db")) == set(paths[:kept])
    spools.close()
