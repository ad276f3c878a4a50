"""What `top`, `status` and the status line are told, and the words of their rows."""

import re

import pytest

from runtend.protocol.events import Milestone, Needs, Said, TurnEnd
from runtend.protocol.status import Glance
from runtend.protocol.wording.listing import own_rows


def ask(monitor, path):
    return monitor.api.get(path, headers=monitor.headers("ada"))


def rows(monitor):
    glance = Glance.model_validate(ask(monitor, "/v1/glance").json())
    return own_rows(glance.watches, glance.sessions, glance.now)


def line(monitor):
    return ask(monitor, "/v1/glance/line").text


def agent(monitor, task, **opened):
    session = monitor.session(**opened)
    session.tell(Said, type="user_message", text=task)
    return session


def test_what_needs_its_person_is_first_in_every_list(monitor):
    blocked = agent(monitor, "Add\tApple Pay")
    blocked.tell(Needs, needs="permission", asked="rm -rf \x1b[2Jbuild")
    working = agent(monitor, "Fix refunds", project="billing")
    broken = working.watch(purpose="train")
    broken.go_nan()
    healthy = working.watch(command="pytest", foreground=True)
    healthy.log("40%|████      | 4/10")
    agent(monitor, "a teammate's", user="bob").tell(Needs, needs="answer")

    assert [(row.name, row.state, row.doing) for row in rows(monitor)] == [
        ("shop: Add Apple Pay", "needs permission", "rm -rf [2Jbuild"),
        ("billing: train", "trouble", "the loss has turned nan"),
        ("billing: pytest", "running", "40% 4/10"),
        ("billing: Fix refunds", "working", "waiting for pytest: 40% 4/10"),
    ]
    assert line(monitor) == "2 need you (shop 6s), 1 running"
    overview = ask(monitor, "/v1/status").json()
    assert [watch["id"] for watch in overview["watches"]] == [broken.id, healthy.id]
    assert [session["id"] for session in overview["sessions"]] == [blocked.id, working.id]


def test_a_subagent_has_a_row_only_when_it_is_stuck(monitor):
    parent = agent(monitor, "Upgrade React")
    child = agent(monitor, "Find the uses", parent=parent.id, subagent=True)
    assert [(row.task, row.doing) for row in rows(monitor)] == [("Upgrade React", "1 subagent at work")]
    child.fail(6)
    assert [(row.kind, row.state) for row in rows(monitor)] == [("subagent", "stuck"), ("test", "working")]


def test_what_is_long_over_is_left_out_but_an_unseen_failure_stays_for_days(monitor):
    session = agent(monitor, "Nightly chores")
    session.watch(purpose="failed unseen").end(exit_code=1)
    for _ in range(21):
        monitor.now += 1
        session.watch().end(exit_code=0)
    session.tell(Milestone, type="session_end")
    assert ask(monitor, "/v1/status").json()["watches"][0]["purpose"] == "failed unseen"

    monitor.now += 2 * 24 * 3600
    assert [(row.task, row.age) for row in rows(monitor)] == [("failed unseen", "2d")]
    monitor.now += 2 * 24 * 3600
    assert line(monitor) == "nothing running"


def test_a_prompt_that_was_marked_as_seen_is_not_counted_as_running(monitor):
    session = agent(monitor, "Add Apple Pay")
    session.tell(Needs, needs="answer", asked="Which provider?")
    monitor.api.put(f"/v1/sessions/{session.id}/seen", headers=monitor.headers("ada"))
    assert line(monitor) == "1 seen"
    session.tell(TurnEnd)
    assert line(monitor) == "1 idle"


def test_the_line_gives_no_counts_while_events_go_unread(monitor):
    session = agent(monitor, "Add Apple Pay")
    monitor.workers_up = False
    session.tell(Needs, needs="permission")
    monitor.now += 40
    assert line(monitor) == "the monitor is behind"


@pytest.mark.parametrize(("path", "keeps_it_up"), [("/v1/glance", True), ("/v1/glance/line", False)])
def test_a_status_bar_does_not_keep_an_idle_monitor_up(monitor, path, keeps_it_up):
    served = monitor.api.app.state.monitor
    served.last_used = 0
    assert ask(monitor, path).is_success
    assert bool(served.last_used) == keeps_it_up
    assert monitor.api.get(path).status_code == 401


def test_an_agents_command_that_prints_nothing_does_not_need_its_person(monitor):
    session = agent(monitor, "Check the types")
    session.watch(command="tsc --noEmit", job="b1")
    monitor.advance(90, step=15)
    session.pending()
    assert line(monitor) == "2 running"


def test_an_agent_and_the_command_that_it_waits_for_count_once_while_all_is_well(monitor):
    session = agent(monitor, "Tune the model")
    job = session.watch(command="train", foreground=True)
    job.log("step 1/10", "step 4/10")
    assert [(row.progress, row.doing) for row in rows(monitor) if row.awaited] == [
        (0.4, "waiting for train: step 4/10")
    ]
    assert line(monitor) == "1 running"
    mute = {"id": session.id, "seconds": 60}
    monitor.api.put("/v1/mutes", json=mute, headers=monitor.headers("ada")).raise_for_status()
    assert line(monitor) == "1 running"
    job.go_nan()
    assert re.fullmatch(r"1 needs you \(shop \w+\), 1 running", line(monitor))


def test_a_failed_job_shows_its_last_line(monitor):
    job = monitor.watch(command="make")
    job.log("building", "Error: no such module")
    job.end(exit_code=3)
    assert rows(monitor)[0].doing == "exit status 3; Error: no such module"
