"""What a session needs of its person, from rows as the real DSH wrote them."""

import json

import pytest

from runtend.hosts.dsh.adapter import DshAdapter
from runtend.hosts.dsh.need_relay import SETTLE_S, NeedRelay
from runtend.hosts.dsh.needs import NOTHING, NeedReader
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.sessions.raw_events import RawNeeds
from runtend.protocol.settings import Settings
from runtend.system.home import Home

REASON = "escalate sandbox to danger-full-access: it writes elsewhere"
PROMPT = RawNeeds(needs="permission", asked="make install")
FAILURE = RawNeeds(needs="failed", asked="scripted failure")
ERROR = {"kind": "error", "error": {"message": "scripted failure", "code": "INVALID_REQUEST", "status": 400}}


def row(row_type, **data):
    return {"type": row_type, "data": data}


def call(name, **arguments):
    return row("tool/call", callId="c", name=name, arguments=json.dumps(arguments))


def result():
    return row("tool/result", message={"toolCallId": "c", "isError": False, "content": []})


def asked(tool="bash", name="a"):
    return row("approval/asked", id=name, toolName=tool, callId="c", reason=REASON)


def decided(outcome="allowed-once", name="a"):
    return row("approval/decided", id=name, outcome=outcome)


def changes(*rows):
    reader = NeedReader()
    return [(need.needs, need.asked) for row in rows for need in reader.read(row)]


@pytest.mark.parametrize("outcome", ["allowed-once", "rejected", "cancelled", "unavailable"])
def test_a_permission_ends_with_its_decision_and_before_its_command(outcome):
    rows = [call("bash", command="make install"), asked(), decided(outcome)]
    assert changes(*rows) == [("permission", "make install"), (None, "")]


def test_a_permission_for_a_file_names_it_for_the_person_and_for_link_exclude():
    reader = NeedReader()
    reader.read(call("write", file_path="/etc/hosts", content="private"))
    (need,) = reader.read(asked("write"))
    assert (need.asked, need.places) == ("write /etc/hosts", ["/etc/hosts"])


def test_a_permission_for_an_unknown_call_gives_dshs_reason():
    assert changes(asked("deploy")) == [("permission", f"deploy: {REASON}")]


def test_the_newest_prompt_is_shown_and_the_need_lasts_until_all_are_answered():
    rows = [asked("one", "a"), asked("two", "b"), decided(name="a"), decided(name="b")]
    assert changes(*rows) == [("permission", f"one: {REASON}"), ("permission", f"two: {REASON}"), (None, "")]


def test_a_question_lasts_as_long_as_its_call_although_that_is_sent_twice():
    question = call("ask_user_question", questions=[{"id": "a", "question": "Which?"}, {"id": "b", "question": "Why?"}])
    assert changes(question, question, result()) == [("answer", "Which? Why?"), (None, "")]


def test_a_plan_is_known_by_its_heading():
    plan = call("exit_plan_mode", plan="# Split the parser\n\n1. Move the lexer.")
    assert changes(plan) == [("answer", "Approve the plan: Split the parser")]


@pytest.mark.parametrize("arguments", ["{", "[]", '{"questions": 3}', '{"questions": ["Which?"]}'])
def test_a_malformed_question_leaves_no_need(arguments):
    question = row("tool/call", callId="c", name="ask_user_question", arguments=arguments)
    assert changes(question, result())[-1] == (None, "")


def test_a_prompt_ends_with_its_turn():
    assert changes(asked(), row("turn/end", reason={"kind": "interrupted"}))[-1] == (None, "")


def test_a_failure_stands_through_a_turn_that_fails_alike_and_ends_with_a_reply():
    died = row("turn/end", reason=ERROR)
    rows = [died, row("turn/start"), died, row("turn/start"), row("assistant/message", message={"content": []})]
    assert changes(*rows) == [("failed", "scripted failure"), (None, "")]


def relayed(*steps):
    """Return what is reported. Each step is a need, or the seconds that pass."""
    reported = []
    relay = NeedRelay(lambda _, need: reported.append(need))
    now = 0
    for step in steps:
        if isinstance(step, RawNeeds):
            relay.hear("s1", step, now)
        else:
            now += step
            relay.tick(now)
    return reported


def test_a_prompt_that_dsh_closes_by_itself_is_not_reported():
    assert relayed(PROMPT, SETTLE_S / 2, NOTHING, SETTLE_S) == []


def test_a_prompt_that_stays_is_reported_once_and_its_end_at_once():
    assert relayed(PROMPT, SETTLE_S, SETTLE_S, NOTHING) == [PROMPT, NOTHING]


def test_a_reported_prompt_ends_although_a_brief_one_came_last():
    assert relayed(PROMPT, SETTLE_S, RawNeeds(needs="answer"), NOTHING) == [PROMPT, NOTHING]


def test_a_failure_is_reported_at_once_and_drops_a_held_prompt():
    assert relayed(PROMPT, FAILURE) == relayed(PROMPT, FAILURE, SETTLE_S) == [FAILURE]


@pytest.fixture
def new_link(tmp_path, monkeypatch):
    """Return a function that gives a new link one of the plugin's lines, and returns the needs that it reports."""
    home = Home.from_environment()
    adapter = DshAdapter("observe", home, Settings, Client(choose_target(home)), lambda _: None)
    adapter.hear(json.dumps({"op": "open", "session": "s1", "cwd": str(tmp_path)}).encode())

    def hear(op, *rows):
        heard = []
        monkeypatch.setattr(adapter.bridge, "hear", heard.append)
        adapter.hear(json.dumps({"op": op, "session": "s1", "rows": rows}).encode())
        return [message.event for message in heard if isinstance(message.event, RawNeeds)]

    return hear


def test_a_new_link_learns_of_an_open_prompt_and_sees_it_end(new_link):
    assert new_link("recalled", call("bash", command="make install"), asked()) == [PROMPT]
    assert new_link("rows", decided()) == [NOTHING]


def test_a_new_link_ends_a_prompt_that_was_answered_while_there_was_none(new_link):
    assert new_link("recalled", call("bash", command="make install"), asked(), decided()) == [NOTHING]


def test_a_new_link_reports_a_failure_only_if_its_row_was_waiting(new_link):
    died = row("turn/end", reason=ERROR)
    assert new_link("recalled", died) == []
    assert new_link("rows", died) == [FAILURE]
