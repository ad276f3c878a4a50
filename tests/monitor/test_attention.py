"""What needs a person, as the catalogue finds it."""

import json
from typing import get_args

import pytest

from runtend.monitor.store import keys
from runtend.monitor.store.refs import session_stream
from runtend.protocol.attention import LOST_MATTERS_S, in_order, standing_of
from runtend.protocol.events import Milestone, Needs, Said, TurnEnd
from runtend.protocol.filters import Filter
from runtend.protocol.session_card import LONG_TURN_S, SILENT_AFTER_S, SessionCondition
from runtend.protocol.status import Overview
from tests.monitor.test_finding import found


def needing(monitor, user="ada", admin=False):
    monitor.headers(user, admin)
    caller = monitor.store.tokens.find(f"token-of-{user}")
    return [subject.id for subject in monitor.store.catalogue.needing_attention(caller, Filter()).subjects]


def wait(monitor, seconds, *connected):
    """Let time pass at once. Only these sessions' links are there afterwards."""
    monitor.advance(seconds, step=seconds)
    for session in connected:
        session.pending()


def mark_seen(monitor, kind, subject):
    monitor.api.put(f"/v1/{kind}/{subject.id}/seen", headers=monitor.headers("ada")).raise_for_status()


def assert_lists_agree_with_status(monitor):
    status = Overview.model_validate(monitor.api.get("/v1/status", headers=monitor.headers("ada")).json())
    listed = in_order([*status.sessions, *status.watches], status.now)
    assert needing(monitor) == [one.id for one in listed if standing_of(one, status.now).needs_attention]
    for state in get_args(SessionCondition):
        expected = {session.id for session in status.sessions if session.state == state}
        assert set(found(monitor, "sessions", state=state)) == expected


def test_sessions_and_jobs_are_one_list_that_agrees_with_status_as_time_passes(monitor):
    long_turn, asks, asks_later, stuck, busy, dies, idle = (monitor.session() for _ in range(7))
    long_turn.explore(1)
    monitor.now += LONG_TURN_S
    long_turn.tell(TurnEnd)
    asks.tell(Needs, needs="answer", asked="Which database?")
    stuck.fail(4)
    failed, diverges, mute = busy.watch(), busy.watch(), busy.watch()
    failed.end(exit_code=1)
    diverges.go_nan()
    asks_later.tell(Needs, needs="permission", asked="git push")
    busy.explore(1)
    dies.explore(1)
    idle.turn()
    connected = [long_turn, asks, asks_later, stuck, busy, idle]

    wait(monitor, 1, *connected)
    at_first = [asks.id, asks_later.id, diverges.id, stuck.id, failed.id, long_turn.id]
    assert needing(monitor) == at_first
    for _ in range(4):
        wait(monitor, 20, *connected)
        assert_lists_agree_with_status(monitor)
    assert needing(monitor) == [*at_first, dies.id, mute.id]
    for seconds in (SILENT_AFTER_S, LOST_MATTERS_S):
        wait(monitor, seconds, *connected)
        assert_lists_agree_with_status(monitor)
    assert found(monitor, "sessions", state="silent") == [busy.id]
    assert busy.id not in needing(monitor)


@pytest.mark.parametrize("come_back", [lambda session: session.pending(), lambda session: session.tell(TurnEnd)])
def test_a_session_is_lost_while_its_link_is_away(monitor, come_back):
    session = monitor.session()
    session.explore(1)
    assert found(monitor, "sessions", state="working") == [session.id]
    wait(monitor, 31)
    assert found(monitor, "sessions", state="working") == []
    assert found(monitor, "sessions", state="lost_contact") == needing(monitor) == [session.id]
    come_back(session)
    assert found(monitor, "sessions", state="lost_contact") == needing(monitor) == []


def test_a_dead_session_leaves_the_list_after_a_day_unless_it_was_stuck(monitor):
    idle, busy, stuck = monitor.session(), monitor.session(), monitor.session()
    idle.turn()
    stuck.fail(4)
    busy.explore(1)
    wait(monitor, 60)
    assert needing(monitor) == [busy.id, stuck.id]
    wait(monitor, LOST_MATTERS_S)
    assert needing(monitor) == [stuck.id]


@pytest.mark.parametrize("stuck", [None, "failure_streak"])
def test_a_session_that_died_days_before_an_upgrade_is_not_listed(monitor, stuck):
    session = monitor.session()
    old_card = {"state": "working", "last_event_at": monitor.now, "stuck": stuck, "outcomes": []}
    monitor.redis.hset(keys.WATCH + session_stream("ada", session.id), "card", json.dumps(old_card))
    monitor.now += 2 * LOST_MATTERS_S
    assert (needing(monitor), found(monitor, "sessions", state="lost_contact")) == ([], [session.id])


@pytest.mark.parametrize(
    "way_out",
    [
        lambda session: session.tell(Said, type="user_message", text="Leave that, and write the changelog"),
        lambda session: session.tell(Milestone, type="session_end"),
        lambda session: mark_seen(session.monitor, "sessions", session),
    ],
)
def test_a_stuck_session_stays_until_it_recovers_ends_or_is_seen(monitor, way_out):
    session = monitor.session()
    session.fail(4)
    wait(monitor, 2 * SILENT_AFTER_S, session)
    assert found(monitor, "sessions", state="stuck") == needing(monitor) == [session.id]
    way_out(session)
    assert needing(monitor) == []


def test_a_session_that_was_seen_is_back_with_its_next_prompt(monitor):
    session = monitor.session()
    session.tell(Needs, needs="permission", asked="git push")
    mark_seen(monitor, "sessions", session)
    assert (needing(monitor), found(monitor, "sessions", state="blocked")) == ([], [session.id])
    session.tell(Needs, needs="permission", asked="git push --force")
    assert needing(monitor) == [session.id]


def test_a_lost_session_that_was_seen_is_back_once_it_has_worked_and_is_lost_again(monitor):
    session = monitor.session()
    session.explore(1)
    wait(monitor, 60)
    mark_seen(monitor, "sessions", session)
    assert needing(monitor) == []
    session.explore(1)
    wait(monitor, 60)
    assert needing(monitor) == [session.id]


def test_a_live_job_that_was_seen_is_back_with_new_trouble_or_a_bad_end(monitor):
    job = monitor.watch()
    job.go_nan()
    mark_seen(monitor, "watches", job)
    monitor.advance(20)
    job.train(["nan"])
    assert (needing(monitor), job.status()["health"]) == ([], "trouble")

    job.recover()
    job.go_nan()
    assert needing(monitor) == [job.id]
    mark_seen(monitor, "watches", job)
    job.end(exit_code=1)
    assert needing(monitor) == [job.id]


def test_a_failing_judge_puts_no_healthy_job_on_the_list(monitor, judge):
    monitor.configure(judge=judge.settings())
    judge.answers(503)
    job = monitor.watch(purpose="train")
    job.work(10)
    assert found(monitor, state="judge_failing") == ["train"]
    assert (found(monitor, state="ok"), needing(monitor)) == ([], [])


def test_a_member_gets_only_their_own_and_an_admin_their_own_first(monitor):
    jobs = {user: monitor.session(user).watch() for user in ("lead", "ada")}
    for job in jobs.values():
        monitor.now += 1
        job.end(exit_code=1)
    asks = monitor.session("bob")
    asks.tell(Needs, needs="answer")
    assert needing(monitor) == [jobs["ada"].id]
    assert needing(monitor, "lead", admin=True) == [jobs["lead"].id, asks.id, jobs["ada"].id]


def test_a_sessions_trouble_and_what_it_asks_are_searched(monitor):
    stuck, asks = monitor.session(), monitor.session()
    stuck.fail(4)
    asks.tell(Needs, needs="permission", asked="Bash: prisma migrate")
    for query in ("failure streak", "same obstacle", "ModuleNotFoundError yaml"):
        assert found(monitor, "sessions", query=query) == [stuck.id]
    assert found(monitor, "sessions", query="permission PRISMA") == [asks.id]
    assert found(monitor, "sessions", "bob", query="prisma") == []
    asks.tell(Needs, needs=None)
    assert found(monitor, "sessions", query="prisma") == []
