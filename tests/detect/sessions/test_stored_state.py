"""The rules' state is a cache. All else in a session opens whole, whichever release or version stored it."""

import json

import pytest

from runtend.detect.sessions import detection
from runtend.monitor.store.codec import dump_session, load_session

SPEC = '{"at": 1, "session": "s", "host": "test"}'
VERDICT = {"at": 9, "by": "openai", "action": "continue", "next_check_s": 10}
FORMAT_1 = {
    "id": "s",
    "events": 9,
    "steps": [{"number": 2, "at": 5, "tool": "bash", "shown": "make", "said": "error: x", "obstacle": 7, "ending": 3}],
    "last_call": 2,
    "todos": {"items": [["pending", "parse"]], "stalled_turns": 4},
    "waiting": {"jobs": {"w1": {"news": {"watch": "w1", "state": "dead", "names": []}, "polls": ["a"]}}, "slept": True},
    "memory": {"found": {"lessons": [{"id": "a", "evidence": "it ran", "at": 8}]}},
    "steers": [{"id": "s-1.1", "kind": "cycle", "summary": "a loop", "at": 7, "event": 6}],
    "suspicion": {"kind": "cycle", "strength": 1, "summary": "a loop", "evidence": []},
    "opinion": {"verdict": VERDICT, "kind": "cycle", "event": 8},
}


def test_a_session_of_format_1_opens_whole_and_is_stored_anew():
    session = load_session(SPEC, dump_session(load_session(SPEC, json.dumps(FORMAT_1))))
    assert (session.fault, session.todos.stalled_turns, session.steers[0].at) == (None, 4, 7)
    assert [(step.describe(), step.blocked) for step in session.steps] == [("bash: make -> error: x", True)]
    assert (session.waiting.jobs["w1"].lost, session.waiting.jobs["w1"].polls) == (True, ["a"])
    assert (session.advice.verdict.action, session.suspicion.kind) == ("continue", "cycle")
    assert session.memory.found.lessons[0].evidence == "it ran"


@pytest.mark.parametrize("damage", [{"steps": 3}, {"steps": [3]}, {"waiting": []}, {"waiting": {"jobs": {"w": 1}}}])
def test_a_damaged_session_starts_afresh_and_says_so(damage):
    assert load_session(SPEC, json.dumps(FORMAT_1 | damage)).fault


@pytest.mark.parametrize("change", ["version", "form"])
def test_a_loop_carries_on_when_the_cache_cannot_be_used(agent, monkeypatch, change):
    traceback = "error: one\nerror: two\nKeyError: 'name'"
    for _ in range(2):
        agent.bash("python job.py", traceback, 1)
    if change == "version":
        monkeypatch.setattr(detection, "VERSION", detection.VERSION + 1)
    else:
        key = f"rt:watch:ada/s:{agent.id}"
        state = json.loads(agent.monitor.redis.hget(key, "state"))
        agent.monitor.redis.hset(key, "state", json.dumps(state | {"detection": {"progress": "another form"}}))
    assert agent.status()["supervision"]["failure_streak"] == 2
    agent.bash("python job.py", traceback, 1)
    assert agent.steered() == ["failure_streak"]
