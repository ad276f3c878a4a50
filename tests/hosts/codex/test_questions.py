import pytest

from runtend.link.sessions.raw_events import RawNeeds, RawTurnEnd
from tests.hosts.codex.rollout import Rollout

QUESTIONS = [{"id": "db", "question": "Which database?"}, {"id": "cache", "question": "Which cache?"}]
PLAN = "# Move to Postgres\n- Add a table\n"
ANSWERED = (None, "")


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


def test_a_plan_is_offered_after_its_turn_and_until_the_next():
    rollout = Rollout("plan")
    rollout.item(type="Plan", text=PLAN)
    assert rollout.needs == []
    assert rollout.end_turn() == [RawTurnEnd(), RawNeeds(needs="answer", asked="Implement this plan? Move to Postgres")]
    rollout.begin_turn()
    assert rollout.needs[-1] == ANSWERED


def test_a_subagents_plan_is_not_for_the_person():
    rollout = Rollout()
    rollout.write("session_meta", source={"subagent": {"thread_spawn": {}}})
    rollout.begin_turn("plan")
    rollout.item(type="Plan", text=PLAN)
    rollout.end_turn()
    assert rollout.needs == []


def test_a_question_asked_aside_stands_while_the_agent_only_waits():
    rollout = Rollout()
    ask_aside(rollout)
    rollout.call("sleep", duration_ms=60_000)
    assert rollout.needs == [("answer", "Which cache?")]
    assert rollout.end_turn()[-1] == RawNeeds(needs="answer", asked="Which cache?")


def test_a_question_asked_aside_is_no_need_once_the_agent_works_on():
    rollout = Rollout()
    ask_aside(rollout)
    rollout.call("exec_command", cmd="make")
    rollout.end_turn()
    assert rollout.needs == [("answer", "Which cache?"), ANSWERED]


def test_a_turn_that_dies_with_a_question_open_stays_failed():
    rollout = Rollout()
    ask_aside(rollout)
    rollout.end_turn(error={"message": "stream disconnected"})
    rollout.begin_turn()
    assert rollout.needs[-1] == ("failed", "stream disconnected")
