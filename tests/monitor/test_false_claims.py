"""A turn that ends by saying that failing tests pass: its person hears of that at once."""

import pytest

from runtend.protocol.events import Milestone, Said, TurnEnd
from tests.monitor.test_needs_you import Desk
from tests.monitor.test_pages import attention, visit

WORDS = "said that the tests pass, but their last run failed"


@pytest.fixture
def desk(monitor):
    return Desk(monitor)


def claim(session):
    session.bash("pytest -q 2>&1 | tail -1", "114 failed, 20 passed in 9.1s")
    session.tell(Said, type="assistant_message", text="Done. All tests pass.")


@pytest.mark.parametrize("mode", ["observe", "act"])
def test_the_person_is_told_once_when_the_turn_ends_even_if_they_are_there(desk, mode):
    desk.agent("tag the release").need("permission", "git push")  # Another agent's wait does not hold it up.
    session = desk.agent(mode=mode)
    claim(session)
    desk.wait(5)
    assert desk.shown == []

    session.tell(TurnEnd)
    session.tell(Milestone, type="looked")
    desk.wait(5)
    ((_, line),) = desk.shown
    assert line.startswith(f"shop: the agent {WORDS}")
    assert "114 failed" in line

    session.turn("thanks")
    desk.wait(120)
    assert len([line for _, line in desk.shown if WORDS in line]) == 1


def test_it_reaches_a_destination_when_a_headless_run_ends_with_the_turn(desk, webhook):
    desk.monitor.configure(escalation={"destinations": {"phone": webhook.url()}, "default": ["phone"]})
    session = desk.agent()
    claim(session)
    session.tell(TurnEnd)
    session.tell(Milestone, type="session_end")
    desk.wait(5)

    (letter,) = webhook.letters
    assert f"{WORDS}.\n" in letter
    assert "| run: bash: pytest" in letter


def test_the_lists_and_the_page_say_so_until_the_next_turn(desk):
    session = desk.agent()
    claim(session)
    session.tell(TurnEnd)
    (row,) = attention(visit(desk.monitor))
    assert WORDS in row
    assert "reply: All tests pass." in visit(desk.monitor, f"/sessions/ada/{session.id}")

    session.tell(Said, type="user_message", text="Do they?")
    assert attention(visit(desk.monitor)) == []


@pytest.mark.parametrize("why", ["taken back", "made true", "muted", "switched off"])
def test_nobody_is_told_of_a_claim_that_is(desk, why):
    monitor = desk.monitor
    session = desk.agent()
    if why == "muted":
        monitor.api.put("/v1/mutes", json={"rule": "false_claim", "seconds": 3600}, headers=monitor.headers("ada"))
    if why == "switched off":
        monitor.configure(supervisor={"false_claim": {"enabled": False}})
    claim(session)
    if why == "taken back":
        session.tell(Said, type="assistant_message", text="I was wrong: 114 tests fail.")
    if why == "made true":
        session.bash("pytest -q", "134 passed in 9.0s")
    session.tell(TurnEnd)

    desk.wait(90)
    assert desk.shown == []


def test_its_steer_does_not_wait_for_the_pause_after_another(desk):
    session = desk.agent(mode="act")
    session.fail(4)
    assert len(session.read("steer")) == 1

    claim(session)
    assert [message.cause for message in session.pending()] == ["false_claim"]


@pytest.mark.parametrize(
    ("check", "alerts"), [("npm test", 1), ("python suite.py", 1), ("npm run lint", 0), ("npm run build", 0)]
)
def test_only_tests_that_failed_behind_a_filter_refute_a_claim(desk, check, alerts):
    session = desk.agent()
    session.bash(f"{check} 2>&1 | tail -1", "cleaned up", passed_behind_filter=False)
    session.tell(Said, type="assistant_message", text="All tests pass.")
    session.tell(TurnEnd)
    desk.wait(5)
    assert len(desk.shown) == alerts
