import os

import pytest

from runtend.hosts.codex.dismissable_prompt import DismissablePrompt
from runtend.protocol.events import SessionTerminal
from tests.hosts.codex.rollout import Rollout

QUESTIONS = [{"id": "db", "question": "Which database?"}, {"id": "cache", "question": "Which cache?"}]
PLAN = "# Move to Postgres\n- Add a table\n"
ANSWERED = (None, "")
NOW = 1000


@pytest.fixture
def terminal(tmp_path):
    """A file stands in for it, since only the time of its last input is read."""
    (tmp_path / "tty").touch()
    terminal = SessionTerminal(device=str(tmp_path / "tty"))
    press_a_key(terminal, at=NOW - 60)
    return terminal


def press_a_key(terminal, at):
    os.utime(terminal.device, (at, at))


def asked_by(prompt, plan_is_closed=None):
    standing = prompt.standing(NOW, plan_is_closed=plan_is_closed)
    return standing and standing.need.asked


def offer_a_plan(rollout):
    rollout.item(type="Plan", text=PLAN)
    rollout.end_turn()


def ask_aside(rollout):
    questions = [{"title": "Which cache?", "options": ["Redis", "None"]}]
    rollout.call("request_user_input_async", questions=questions)
    rollout.item(type="AgentMessage", content=[{"text": "Which cache?"}], delivery="async", questions=questions)
    rollout.result("request_user_input_async")


def test_a_question_stands_until_its_call_returns():
    rollout = Rollout("plan")
    rollout.call("request_user_input", questions=QUESTIONS)
    rollout.result("request_user_input")
    assert rollout.needs == [("answer", "Which database? Which cache?"), ANSWERED]


@pytest.mark.parametrize(("mode", "questions"), [("default", QUESTIONS), ("plan", "Which database?")])
def test_a_question_that_codex_refuses_is_no_need(mode, questions):
    rollout = Rollout(mode)
    rollout.call("request_user_input", questions=questions)
    assert rollout.needs == []


def test_a_plan_is_offered_after_its_turn_and_until_the_next(terminal):
    rollout = Rollout("plan")
    prompt = DismissablePrompt(rollout.reader.questions, terminal)
    rollout.item(type="Plan", text=PLAN)
    assert not asked_by(prompt)
    rollout.end_turn()
    assert asked_by(prompt) == "Implement this plan? Move to Postgres"
    rollout.begin_turn()
    assert not asked_by(prompt)


def test_a_key_ends_a_plans_need_unless_the_daemon_says_that_its_dialog_is_open(terminal):
    rollout = Rollout("plan")
    prompt = DismissablePrompt(rollout.reader.questions, terminal)
    offer_a_plan(rollout)
    assert asked_by(prompt)
    assert not asked_by(prompt, plan_is_closed=True)
    press_a_key(terminal, at=NOW + 20)
    assert not asked_by(prompt)
    assert asked_by(prompt, plan_is_closed=False)


def test_a_plan_is_no_need_where_its_dismissal_would_not_show():
    rollout = Rollout("plan")
    offer_a_plan(rollout)
    assert not asked_by(DismissablePrompt(rollout.reader.questions, None))


def test_a_subagents_plan_is_not_for_the_person(terminal):
    rollout = Rollout()
    rollout.write("session_meta", source={"subagent": {"thread_spawn": {}}})
    rollout.begin_turn("plan")
    offer_a_plan(rollout)
    assert not asked_by(DismissablePrompt(rollout.reader.questions, terminal))


@pytest.mark.parametrize("end", ["a key", "other work", "the end of the turn"])
def test_a_question_asked_aside_is_a_need_only_while_the_agent_sleeps_on_it(terminal, end):
    rollout = Rollout()
    prompt = DismissablePrompt(rollout.reader.questions, terminal)
    ask_aside(rollout)
    assert not asked_by(prompt)
    rollout.call("sleep", duration_ms=60_000)
    assert asked_by(prompt) == "Which cache?"

    if end == "a key":
        press_a_key(terminal, at=NOW + 20)
    elif end == "other work":
        rollout.call("exec_command", cmd="make")
        rollout.call("sleep", duration_ms=60_000)
    else:
        rollout.end_turn()
    assert not asked_by(prompt)
    assert rollout.needs == []


def test_a_turn_that_dies_with_a_question_open_stays_failed():
    rollout = Rollout("plan")
    rollout.call("request_user_input", questions=QUESTIONS)
    rollout.end_turn(error={"message": "stream disconnected"})
    rollout.begin_turn()
    assert rollout.needs[-1] == ("failed", "stream disconnected")
