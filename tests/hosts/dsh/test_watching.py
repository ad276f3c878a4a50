"""What the model is really sent, as jobs go wrong."""

import json

import pytest

from tests.support.dsh import Agent
from tests.support.machine import RUNTEND
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.host, pytest.mark.xdist_group("dsh-watching")]

SETTINGS = """
[auto_watch]
after_s = 1
ignore = ["unwatched"]
[link]
exclude = ["/usr/share"]
"""


def receipts(watch):
    return [(message["kind"], message["receipt"]) for message in watch["messages"]]


def test_a_reminder_ends_a_ten_minute_wait_once_and_the_job_lives(dsh):
    agent = dsh.session()
    assert agent.id in json.dumps(agent.request.body["system"])
    job = agent.train()
    started = agent.call("watch_job", job_id=job, purpose="train the model")
    assert all(word in started for word in (job, "act.", "health", "first check"))
    agent.begin("job_output", job_id=job, wait=True, timeout_ms=600_000)
    agent.order.write_text("nan")

    agent.next_request()
    (reminder,) = agent.heard("reminder")
    assert "train the model" in reminder
    assert "loss=nan" in reminder
    assert agent.job_status(job) == "running"
    assert "step=0 " in agent.result + agent.call("job_output", job_id=job)
    agent.watch_when(lambda watch: receipts(watch) == [("reminder", "seen")])
    assert "trouble" in agent.call("watch_status", job_id=job)
    assert "step=0 " in agent.call("job_log", job_id=job)
    assert len(agent.heard()) == 1
    agent.call("job_kill", job_id=job)


def test_a_wait_that_begins_after_the_reminder_is_released_too(dsh):
    agent = dsh.session()
    job = agent.train()
    agent.call("watch_job", job_id=job, purpose="train")
    agent.order.write_text("nan")
    agent.watch_when(lambda watch: receipts(watch) == [("reminder", "delivered")])
    agent.call("job_output", job_id=job, wait=True, timeout_ms=600_000)
    assert len(agent.heard("reminder")) == 1
    agent.call("job_kill", job_id=job)


def test_a_job_nobody_asked_to_watch_wakes_its_idle_agent_and_no_other(dsh):
    agent = dsh.session()
    neighbour = dsh.session()
    neighbour.finish_turn()
    ignored = agent.background("python3 -c 'import time; time.sleep(60)' # unwatched")
    waiter = agent.background("tail train.py; sleep 60")
    job = agent.train(description="fit the curve")
    agent.finish_turn()
    watch = agent.watch_when(lambda watch: watch["health"] == "ok")
    assert (watch["job"], watch["purpose"], watch["stoppable"]) == (job, "fit the curve", False)
    assert agent.idle

    agent.order.write_text("nan")
    agent.next_request()
    assert len(agent.heard("reminder")) == 1
    assert [watch["job"] for watch in agent.status()["watches"]] == [job]
    neighbour.prompt("anything new?")
    assert neighbour.heard() == []
    assert "NOT_WATCHED" in neighbour.call("watch_status", job_id=job)
    for name in (job, ignored, waiter):
        agent.call("job_kill", job_id=name)


def test_a_subagent_does_not_get_its_parents_reminder(dsh):
    parent = dsh.session()
    job = parent.train()
    parent.call("watch_job", job_id=job, purpose="train")
    known = set(dsh.requests)
    parent.begin("subagent", description="help", prompt="look around")
    child = Agent(dsh, eventually(lambda: set(dsh.requests) - known).pop())
    child.next_request()
    parent.order.write_text("nan")
    parent.watch_when(lambda watch: receipts(watch) == [("reminder", "delivered")])
    child.bash("true")
    assert child.heard() == []
    child.say("nothing here")
    parent.next_request()
    assert len(parent.hear("reminder")) == 1
    parent.call("job_kill", job_id=job)


def test_a_normal_end_is_left_to_dsh(dsh):
    agent = dsh.session()
    job = agent.background("while [ ! -e go-on ]; do sleep 0.1; done; echo finished; exit 3")
    agent.call("watch_job", job_id=job, purpose="wait")
    (dsh.project / "go-on").touch()
    watch = agent.watch_when(lambda watch: watch["outcome"])
    assert (watch["outcome"], watch["exit_code"], watch["tail"], watch["messages"]) == ("failed", 3, ["finished"], [])


def test_output_that_dsh_dropped_is_a_gap(dsh):
    agent = dsh.session()
    job = agent.background("while [ ! -e flood ]; do sleep 0.1; done; seq 900000; sleep 60")
    agent.call("watch_job", job_id=job, purpose="flood")
    (dsh.project / "flood").touch()
    assert agent.watch_when(lambda watch: "900000" in watch["tail"])["gaps"]
    agent.call("job_kill", job_id=job)


def test_bad_arguments_are_refused_by_name(dsh):
    agent = dsh.session()
    remote = agent.background("sleep 60 || ssh gpu train # unwatched")
    (dsh.project / "escape.log").symlink_to("/etc/hostname")
    refusals = {
        "INVALID_ARGUMENTS": {"job_id": remote, "quiet_for_s": "long"},
        "NOTHING_TO_WATCH": {},
        "JOB_NOT_FOUND": {"job_id": "bash-0"},
        "PID_NOT_FOUND": {"pid": 2**30},
        "PATH_NOT_ABSOLUTE": {"log_paths": ["train.log"]},
        "PATH_NOT_ALLOWED": {"log_paths": [str(dsh.project / "escape.log")]},
        "STOP_NEEDS_JOB": {"pid": dsh.running.process.pid, "allow_stop": True},
        "STOP_NOT_LOCAL": {"job_id": remote, "allow_stop": True},
    }
    for name, arguments in refusals.items():
        assert name in agent.call("watch_job", purpose="x", **arguments)
    assert agent.status()["watches"] == []
    agent.call("job_kill", job_id=remote)


def test_a_log_that_becomes_a_link_out_of_the_folder_is_not_read(dsh):
    agent = dsh.session()
    log = dsh.project / "later.log"
    agent.call("watch_job", purpose="x", log_paths=[str(log)])
    log.symlink_to("/etc/passwd")
    watch = agent.watch_when(lambda watch: watch["sources"][0]["condition"] == "unreadable")
    assert watch["tail"] == []


def test_run_in_the_agents_shell_reports_to_its_session(dsh):
    agent = dsh.session()
    agent.call("observer_status")  # `run` reports only to a session that the link has opened by then.
    job = agent.train(through=f"{RUNTEND} run --purpose inner --")
    agent.watch_when(lambda watch: watch["health"] == "ok")
    agent.begin("job_output", job_id=job, wait=True, timeout_ms=600_000)
    agent.order.write_text("nan")
    agent.next_request()
    assert len(agent.heard("reminder")) == 1
    assert "[runtend]" not in agent.result + agent.call("job_output", job_id=job)
    assert [watch["purpose"] for watch in agent.status()["watches"]] == ["inner"]
    agent.call("job_kill", job_id=job)


def test_after_a_compaction_the_agent_is_told_what_is_watched(dsh):
    agent = dsh.session(prompt="some long history " * 3000)
    job = agent.train()
    agent.call("watch_job", job_id=job, purpose="train the model")
    agent.finish_turn()
    dsh.run(
        """const agent = ctx.agents.get(given.id);
        await ctx.get('commands').execute(agent, '/compact', [], signal)""",
        id=agent.id,
    )
    agent.prompt("go on")
    (notice,) = agent.hear("notice")
    assert job in notice
    agent.call("job_kill", job_id=job)


def test_an_excluded_folder_sends_nothing(dsh):
    agent = dsh.session(cwd="/usr/share")
    assert "link.exclude" in agent.call("watch_job", purpose="x", pid=dsh.running.process.pid)
    assert agent.status_if_known() == {}

    visitor = dsh.session()
    job = visitor.background("ls; sleep 60", workdir="/usr/share")
    assert "link.exclude" in visitor.call("watch_job", purpose="x", job_id=job)
    visitor.call("job_kill", job_id=job)
    eventually(lambda: len(visitor.status()["supervision"]["steps"]) > 1)
    steps = visitor.status()["supervision"]["steps"]
    assert not any("ls; sleep" in step["text"] for step in steps)


def test_a_launchers_log_is_watched_after_it_exits_and_even_after_forget(dsh):
    agent = dsh.session()
    log = dsh.project / "launched.log"
    job = agent.background("touch launched.log & while [ ! -e launched ]; do sleep 0.1; done")
    agent.call("watch_job", job_id=job, purpose="train", log_paths=[str(log)])
    (dsh.project / "launched").touch()
    agent.watch_when(lambda watch: watch["job"] is None)
    log.write_text("OSError: No space left on device\n")
    agent.hear("reminder")

    assert "1 watches" in dsh.machine.call("forget", agent.id).stdout
    agent.watch_when(bool)
    with log.open("a") as file:
        file.write("Killed\n")
    eventually(lambda: agent.bash("true") and len(agent.heard("reminder")) == 2)


def test_a_users_cancel_postpones_a_reminder_to_their_next_turn(dsh):
    agent = dsh.session()
    job = agent.train()
    agent.call("watch_job", job_id=job, purpose="train")
    agent.order.write_text("nan")
    agent.watch_when(lambda watch: receipts(watch) == [("reminder", "delivered")])
    dsh.run("ctx.sessionController.cancel({sessionId: given.id})", id=agent.id)
    eventually(lambda: agent.idle)
    agent.prompt("carry on")
    assert len(agent.hear("reminder")) == 1
    agent.call("job_kill", job_id=job)
