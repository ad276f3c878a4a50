"""What happened in one order may reach the monitor in another. Nothing false may come of that."""

import os
import sys
import time

from runtend.detect.sessions.decide import OUTCOME_AFTER_EVENTS
from runtend.link.bridge.saved_watches import SavedWatches
from runtend.link.sessions.open_sessions import open_session_file
from runtend.system.home import Home
from tests.release.agent import Agent
from tests.support.waiting import eventually

FAILURE = {
    "type": "tool_result",
    "tool": "bash",
    "input": {"command": "cat nothing.txt"},
    "ok": False,
    "exit_code": 1,
    "output": "cat: nothing.txt: No such file or directory",
}


def fail(agent, times):
    for _ in range(times):
        agent.say("event", event=FAILURE)


def causes_after(machine, events):
    def digested():
        status = machine.get("/v1/sessions/mine")
        return status if status and status["supervision"]["events"] == events else None

    return {message["cause"] for message in eventually(digested)["messages"]}


def test_steps_from_before_a_steer_was_seen_do_not_count_as_ignoring_it(machine):
    machine.configure("supervisor.max_steers = 1")
    agent = Agent(machine, sys.executable, "mine")
    fail(agent, 3)
    steer = agent.hear("deliver", bool)

    # Each of these waits for a look at the working tree, which a receipt does not need.
    fail(agent, 20)
    agent.say("seen", message=steer["id"])
    fail(agent, OUTCOME_AFTER_EVENTS - 1)
    assert causes_after(machine, 22 + OUTCOME_AFTER_EVENTS) == {"failure_streak"}

    fail(agent, 1)
    assert causes_after(machine, 23 + OUTCOME_AFTER_EVENTS) == {"failure_streak", "steers_ignored"}


def train_in_a_session(machine, opened_at):
    """One that is open on this machine, and that the monitor has not heard of."""
    home = Home(machine.home)
    SavedWatches(home, "mine").mark_open()
    os.utime(open_session_file(home, "mine"), (opened_at, opened_at))
    return machine.train(env={"DSH_SESSION_ID": "mine"})


def test_a_job_that_reaches_the_monitor_before_its_agents_session_gets_no_warning(machine):
    run = train_in_a_session(machine, opened_at=time.time() + 3600)  # So that it stays new on a slow machine.
    machine.watch_when(run.watch, lambda watch: watch["health"] == "ok")

    agent = Agent(machine, sys.executable, "mine")
    eventually(lambda: machine.get("/v1/sessions/mine").get("mode") == "act")
    run.tell("nan")
    agent.read("reminder")
    assert (run.finish(), "knows no session" in run.stderr) == (0, False)


def test_a_session_that_the_monitor_should_long_have_known_brings_the_warning(machine):
    run = train_in_a_session(machine, opened_at=time.time() - 3600)
    run.expect("knows no session mine")
    assert run.finish() == 0
