import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from runtend.monitor.store import keys
from runtend.monitor.store.refs import subject_of
from runtend.protocol.events import Batch
from runtend.text.display import printable
from tests.properties.strategies import ODD, changed, json_values, mutations, places

JOB, SESSION = {"watch": "w"}, {"session": "s"}
FAILURE = {"type": "tool_result", "tool": "bash", "input": {"command": "make"}, "ok": False, "exit_code": 2}
EVENTS = [
    SESSION | {"type": "session", "host": "h", "cwd": "/a", "project": "p", "parent": "up", "supervised": True},
    JOB | SESSION | {"type": "started", "purpose": "train", "job": "j", "pid": 7, "quiet_for_s": 9, "first_message": 1},
    JOB | {"type": "output", "source": "stdout", "lines": ["loss=nan"] * 3, "pending": "Go on? "},
    JOB | {"type": "gap", "source": "stdout", "bytes": 10},
    JOB | {"type": "source", "source": "a.log", "condition": "unreadable", "detail": "a folder"},
    JOB | {"type": "heartbeat"},
    SESSION | {"type": "user_message", "text": "go"},
    *[SESSION | FAILURE | {"output": "KeyError: 'a'", "batch": batch} for batch in range(3)],
    SESSION | {"type": "todo", "items": [{"text": "fix it", "status": "pending"}]},
    SESSION | {"type": "missed", "count": 1},
    {"type": "receipt", "message": "w.1", "receipt": "seen"},
    SESSION | {"type": "turn_end"},
    JOB | {"type": "ended", "how": "exited", "exit_code": 1, "signal": "SIGKILL", "survivors": 0},
]
BATCH = {"spool": "a", "events": [event | {"seq": n, "at": 1_800_000_000 + n} for n, event in enumerate(EVENTS, 1)]}


def post(monitor, body, content_type="application/json"):
    content = body if isinstance(body, bytes) else json.dumps(body)
    headers = monitor.headers("ada") | {"Content-Type": content_type}
    return monitor.api.post("/v1/batches", content=content, headers=headers)


def get(monitor, path):
    return monitor.api.get(f"/v1/{path}", headers=monitor.headers("ada")).raise_for_status().json()


def assert_digested(monitor):
    monitor.advance(15, step=15)
    assert not monitor.redis.zcard(keys.DIRTY)
    for key in monitor.redis.keys(keys.WATCH + "*"):
        assert json.loads(monitor.redis.hget(key, "state") or "{}").get("fault") is None
        subject = subject_of(key.removeprefix(keys.WATCH))
        assert get(monitor, f"{'sessions' if subject.is_session else 'watches'}/{subject.id}")


def is_valid(batch):
    try:
        return bool(Batch.model_validate(batch))
    except ValueError:
        return False


@given(
    st.binary(max_size=40) | json_values | st.fixed_dictionaries({"spool": st.just("a"), "events": json_values}),
    st.sampled_from(["application/json", "application/json; charset=utf-16", "text/plain", ""]),
)
@example(b"[" * 100_000, "application/json")
@example(b'{"spool": %s}' % (b"9" * 5000), "application/json")
@example(b"\xff\xfe\x00", "text/plain")
def test_any_body_is_accepted_or_refused_with_a_cause(emptied, body, content_type):
    answer = post(emptied(), body, content_type)
    assert answer.status_code in (200, 400, 422)
    assert answer.status_code == 200 or answer.json()["detail"]


@given(mutations(BATCH).filter(lambda batch: not is_valid(batch)))
@example(changed(BATCH, ("events", 7, "input"), {"\ud800": 1}))
@example(changed(BATCH, ("events", 7, "input"), {"\x1b[2J" + "x" * 100_000: "a"}))
def test_a_damaged_batch_is_refused_in_one_short_line_that_blames_no_good_event(emptied, batch):
    monitor = emptied()
    answer = post(monitor, batch)
    assert answer.status_code == 422
    detail = answer.json()["detail"]
    assert detail.startswith(("spool", "events"))
    assert printable(detail) == detail
    assert len(detail) < 2000
    assert not any(batch["events"][index] in BATCH["events"] for index in answer.json()["bad_events"])
    assert not monitor.redis.keys(keys.WATCH + "*")


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(list(places(BATCH))), st.sampled_from(ODD)), min_size=40, max_size=60))
def test_whatever_is_accepted_is_digested_and_can_be_shown(emptied, changes):
    monitor, batch = emptied(), BATCH
    for path, value in changes:  # Each change that is allowed stays, so that one request tries many.
        if len(path) > 2 and path in places(batch) and is_valid(other := changed(batch, path, value)):
            batch = other
    assert post(monitor, batch).status_code == 200
    assert_digested(monitor)


@pytest.mark.parametrize("name", ["0", "null", "a:b@c.d-e_", "s:s", "w", "x" * 128])
def test_any_allowed_id_names_its_own_session(emptied, name):
    monitor = emptied()
    events = [event | {"session": name} if "session" in event else event for event in BATCH["events"]]
    assert post(monitor, {"spool": name, "events": events}).json()["unknown_sessions"] == []
    assert_digested(monitor)
    status = get(monitor, f"sessions/{name}")
    assert (len(status["watches"]), status["supervision"]["events"]) == (1, 6)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 14), st.integers(1, 6), st.booleans()), max_size=6))
def test_resent_and_overlapping_batches_count_each_event_once(emptied, sends):
    monitor, events = emptied(), EVENTS[:2]
    for word in "abcd":
        events += [JOB | {"type": "output", "source": "stdout", "lines": [word]}, EVENTS[3], EVENTS[6]]
    events = [event | {"seq": 3 * n, "at": monitor.now} for n, event in enumerate(events, 1)]
    sent = 0
    for back, count, digests in [*sends, (0, len(events), True)]:
        start = max(sent - back, 0)
        assert post(monitor, {"spool": "a", "events": events[start : start + count]}).status_code == 200
        sent = max(sent, min(start + count, len(events)))
        if digests:
            monitor.work()
    watch = get(monitor, "watches/w")
    assert (watch["tail"], watch["skipped_bytes"]) == (list("abcd"), 40)
    assert get(monitor, "sessions/s")["supervision"]["events"] == 4
