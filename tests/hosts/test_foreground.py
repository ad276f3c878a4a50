"""Foreground commands and subagents on each real host, by what the model is sent."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.desktop import add_a_desktop
from tests.support.dsh import Agent, Dsh
from tests.support.machine import Machine
from tests.support.programs import require
from tests.support.sandboxes import move_out_of_tmp
from tests.support.terminals import ClaudeCode, Codex
from tests.support.waiting import eventually

pytestmark = pytest.mark.host

SETTINGS = """
auto_watch.after_s = 2
supervisor = { max_steers = 1, halt = true }
"""
KINDS = {"dsh": Dsh, "claude-code": ClaudeCode, "codex": Codex}
HOSTS = [
    pytest.param(kind, id=name, marks=pytest.mark.xdist_group(f"foreground-{name}")) for name, kind in KINDS.items()
]
PYTHON = shlex.quote(sys.executable)
FIT = """
import itertools, os, time
rate = 10
for step in itertools.takewhile(lambda _: not os.path.exists("enough"), itertools.count(1)):
    print(f"step={step} loss={'nan' if rate > 1 and step > 3 else 2 / step}", flush=True)
    time.sleep(0.1)
"""


@pytest.fixture(scope="module", params=HOSTS)
def installed(request, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("host")) as machine:
        machine.configure(SETTINGS)
        with request.param(machine) as host:
            yield host


@pytest.fixture
def host(installed):
    yield installed
    if not isinstance(installed, Dsh):
        installed.close_windows()


def is_running(agent):
    return any(str(agent.order) in (process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))


def turn_nan_and_hear(agent):
    agent.watch_when(lambda watch: watch["health"] == "ok")
    agent.order.write_text("nan")
    agent.next_request()
    assert (len(agent.heard("reminder")), is_running(agent)) == (1, True)
    agent.order.write_text("exit")


def loop(agent):
    agent.hear("steer", "cat nothing.txt")


def ignore_the_steer(agent):
    agent.repeat_until(lambda: "steers_ignored" in agent.causes(), "cat nothing.txt")


@pytest.mark.parametrize("rest", ["", "2>&1 | tail -5", "> train.log 2>&1"])
def test_a_foreground_job_that_turns_nan_is_told_while_it_lives(host, rest):
    agent = host.session()
    agent.run_in_foreground(f"{agent.train_command()} {rest}")
    turn_nan_and_hear(agent)
    assert "600000ms" not in agent.result
    if not isinstance(host, Dsh):
        agent.finish_turn()
        host.until(lambda: "the loss has turned nan" in host.screen(agent.window))


def test_a_released_wait_comes_with_its_reason_although_another_jobs_notice_was_waiting(host):
    agent = host.session()
    gate = host.project / f"gate-{agent.id}"
    agent.background(f"until [ -e {gate} ]; do sleep 0.1; done; rm {gate}")
    agent.run_in_foreground(agent.train_command())
    watched = eventually(lambda: [w for w in agent.status()["watches"] if "train.py" in w["command"]])
    host.machine.watch_when(watched[0]["id"], lambda watch: watch["health"] == "ok")
    gate.touch()
    eventually(lambda: not gate.exists())
    agent.order.write_text("nan")
    agent.next_request()
    assert (len(agent.heard("reminder")), is_running(agent)) == (1, True)
    agent.bash("echo one step")
    agent.bash("echo another")
    assert len(agent.heard("reminder")) == 1
    host.machine.watch_when(watched[0]["id"], lambda watch: watch["messages"][0]["receipt"] == "seen")
    agent.order.write_text("exit")


def test_a_server_in_the_foreground_is_named(host):
    agent = host.session()
    agent.run_in_foreground(f"exec {PYTHON} -m http.server --bind 127.0.0.1 0")
    said = agent.next_request().conversation
    assert ("will not return" in said, "listening for connections (127.0.0.1:" in said) == (True, True)


def test_of_two_subagents_only_the_looping_one_is_steered_and_then_its_parent_is_told(host):
    parent = host.session()
    stuck = parent.start_subagent()
    busy = parent.start_subagent()
    for number in range(3):
        busy.bash(f"echo part {number}")
    loop(stuck)
    busy.bash("echo more")
    parent.bash("echo waiting")
    assert [len(agent.heard("steer")) for agent in (stuck, busy, parent)] == [1, 0, 0]
    children = {child["id"]: child["subagent"] for child in parent.status()["children"]}
    assert children == {stuck.id: True, busy.id: True}
    ignore_the_steer(stuck)
    parent.repeat_until(lambda: "goes on in a loop" in parent.request.conversation, "sleep 0")
    if isinstance(host, ClaudeCode):
        (transcript,) = host.home.rglob(f"{parent.id}.jsonl")
        replayed = host.machine.call("replay", "session", transcript, "--json").stdout.splitlines()
        assert {stuck.id in json.loads(line)["file"] for line in replayed} == {True}


def test_a_subagents_foreground_job_is_watched_as_its_own(host):
    parent = host.session()
    child = parent.start_subagent()
    child.run_in_foreground(child.train_command())
    if isinstance(host, Dsh):
        return turn_nan_and_hear(child)
    child.watch_when(lambda watch: watch["health"] == "ok")
    child.order.write_text("nan")
    if isinstance(host, ClaudeCode):
        eventually(lambda: child.has_waiting("reminder"))
        host.until(lambda: "the loss has turned nan" in host.screen(parent.window))
    else:
        eventually(lambda: child.receipts() == ["delivered"])
    child.order.write_text("exit")
    child.next_request()
    assert len(child.heard("reminder")) == 1
    return None


def test_a_steer_has_its_cost_and_a_turn_that_ignores_it_is_halted(host):
    agent = host.session()
    loop(agent)
    assert " tokens so far" in agent.request.conversation
    ignore_the_steer(agent)
    eventually(lambda: agent.status()["supervision"]["state"] == "idle")
    assert agent.causes().count("steers_ignored") == 1


def test_headless_claude_code_hears_and_its_allow_rule_still_matches(machine):
    machine.configure(SETTINGS)
    with ClaudeCode(machine) as host:
        allowed = {"defaultMode": "default", "allow": [f"Bash({os.path.realpath(sys.executable)} train.py:*)"]}
        file = host.home / "settings.json"
        settings = json.loads(file.read_text())
        file.write_text(json.dumps(settings | {"permissions": allowed}))
        running = machine.spawn(["sh", "-c", f"cd {host.project}; exec claude -p hello </dev/null"])
        agent = host.agent(host, eventually(lambda: list(host.model.requests))[0])
        agent.next_request()
        agent.run_in_foreground(f"{agent.train_command()} 2>&1 | tail -5")
        turn_nan_and_hear(agent)
        eventually(lambda: running.process.poll() == 0 or agent.say_when_asked("done"))


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_claude_code_hears_from_behind_a_filter_in_each_shell(machine, shell):
    machine.configure(SETTINGS)
    with ClaudeCode(machine, environ={"SHELL": require(shutil.which(shell), shell)}) as host:
        agent = host.session()
        assert "/tail" in agent.bash("command -v tail; seq 3 | tail -1")
        agent.run_in_foreground(f"{agent.train_command()} 2>&1 | tail -5")
        turn_nan_and_hear(agent)


@pytest.mark.parametrize("sandbox", ["danger-full-access", "workspace-write"])
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_codex_hears_from_behind_a_filter_in_each_shell(machine_outside_tmp, shell, sandbox):
    machine_outside_tmp.configure(SETTINGS)
    program = require(shutil.which(shell), shell)
    with Codex(machine_outside_tmp, environ={"SHLVL": "1"}) as host:  # As when a person's shell starts it.
        (host.home / ".zshenv").write_text("export OWN=read")
        agent = host.session("--sandbox", sandbox)
        said = agent.call("exec_command", cmd='echo "<$OWN $ZDOTDIR$BASH_ENV>"', shell=program)
        assert {"zsh": "<read >", "bash": "< >"}[shell] in said
        command = f"{agent.train_command()} 2>&1 | tail -5"
        said = agent.call("exec_command", cmd=command, shell=program, yield_time_ms=300)
        agent.wait_for(re.search(r"session ID (\d+)", said)[1])
        turn_nan_and_hear(agent)


def test_headless_dsh_hears_from_behind_a_filter_in_its_sandbox(machine_outside_tmp):
    machine_outside_tmp.configure(SETTINGS)
    dsh = Dsh(machine_outside_tmp, env={"DSH_PERMISSION_MODE": "workspace-write"})
    if Path(sys.prefix).is_relative_to("/tmp"):
        move_out_of_tmp(dsh.home / "runtend-plugin/tap.sh", machine_outside_tmp.folder / "packages")
    dsh.start_headless()
    agent = Agent(dsh, eventually(lambda: list(dsh.model.requests))[0])
    agent.next_request()
    agent.run_in_foreground(f"{agent.train_command()} 2>&1 | tail -5")
    turn_nan_and_hear(agent)
    dsh.__exit__()


def test_headless_codex_gets_the_reminder_with_the_commands_result_and_its_user_at_once(machine):
    machine.configure(SETTINGS)
    with Codex(machine) as host:
        notifications = add_a_desktop(machine)
        options = "--skip-git-repo-check --dangerously-bypass-hook-trust"
        machine.spawn(["sh", "-c", f"cd {host.project}; exec codex exec {options} hi </dev/null"])
        agent = host.agent(host, eventually(lambda: list(host.model.requests))[0])
        agent.next_request()
        agent.run_in_foreground(f"{agent.train_command()} 2>&1 | tail -5")
        agent.watch_when(lambda watch: watch["health"] == "ok")
        agent.order.write_text("nan")
        eventually(lambda: "the loss has turned nan" in notifications.read_text())
        agent.order.write_text("exit")
        agent.next_request()
        assert len(agent.heard("reminder")) == 1


def test_a_job_that_is_stopped_edited_and_run_again_in_the_background_leaves_its_fix(machine):
    machine.configure("auto_watch.after_s = 600")
    with ClaudeCode(machine) as host:
        (host.project / "fit.py").write_text(FIT)
        command = f"{PYTHON} fit.py"
        agent = host.session()
        job = re.search(r"ID: (\w+)", agent.call("Bash", command=command, run_in_background=True))[1]
        agent.call("watch_job", job_id=job, purpose="fit")
        agent.hear("reminder", "sleep 0.2")
        agent.call("TaskStop", task_id=job)
        # The link looks at the files a moment after each call. Unlike a real model, this one could edit before that.
        eventually(lambda: any("TaskStop" in step["text"] for step in agent.status()["supervision"]["steps"]))
        agent.bash("sed -i.bak 's/rate = 10/rate = 0.1/' fit.py")
        agent.background(command)
        rerun = eventually(lambda: [watch for watch in agent.status()["watches"] if watch["job"] != job])[0]
        machine.watch_when(rerun["id"], lambda watch: watch["health"] == "ok")
        (host.project / "enough").touch()
        machine.watch_when(rerun["id"], lambda watch: watch["outcome"] == "succeeded")
        agent.say("all done")
        agent.next_request()  # For the job's notice.
        host.close_windows()
        (lesson,) = eventually(lambda: machine.get("/v1/lessons"))
        assert lesson["steps"] == ["sed -i.bak 's/rate = 10/rate = 0.1/' fit.py"]
        assert lesson["evidence"].endswith("fit.py` ended with exit status 0")
