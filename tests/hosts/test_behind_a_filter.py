"""A check that fails behind a filter on each real host, by what the model is sent next."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.dsh import Agent, Dsh
from tests.support.machine import Machine
from tests.support.programs import require
from tests.support.sandboxes import move_out_of_tmp
from tests.support.terminals import ClaudeCode, Codex, OldestClaudeCode, OldestCodex
from tests.support.waiting import eventually

pytestmark = [pytest.mark.host, pytest.mark.slow]

KINDS = {"dsh": Dsh, "claude-code": ClaudeCode, "codex": Codex}
HOSTS = [pytest.param(kind, id=name, marks=pytest.mark.xdist_group(f"filter-{name}")) for name, kind in KINDS.items()]
PYTHON = shlex.quote(os.path.realpath(sys.executable))  # A sandbox may hide a venv.
SUITE = """
import os, sys, time, unittest

class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(int(sys.argv[1]), 42, "the total is off")

print("the shop's suite begins", flush=True)
while os.path.exists("hold"):
    print("waiting for the database", flush=True)
    time.sleep(0.2)
passed = unittest.main(argv=["suite"], exit=False).result.wasSuccessful()
for table in range(40):
    print(f"dropping table {table}")
sys.exit(not passed)
"""


@pytest.fixture(scope="module", params=HOSTS)
def installed(request, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("host")) as machine:
        machine.configure("auto_watch.after_s = 2")
        with request.param(machine) as host:
            (host.project / "suite.py").write_text(SUITE)
            yield host


@pytest.fixture
def host(installed):
    yield installed
    if not isinstance(installed, Dsh):
        installed.close_windows()


def suite(total, view="tail -5"):
    return f"{PYTHON} suite.py {total} 2>&1 | {view}"


def assert_told(agent, total=41):
    assert len(agent.heard("reminder")) == 1
    assert "test_total" in agent.request.conversation
    assert f"AssertionError: {total} != 42" in agent.request.conversation
    assert "AssertionError" not in agent.result


def messages_of(agent):
    return [(message["cause"], message["receipt"]) for message in agent.status()["messages"]]


def test_the_next_request_has_the_failure_and_a_pass_adds_nothing(host):
    agent = host.session()
    assert "dropping table 39" in agent.bash(suite(42))
    assert "[runtend] reminder" not in agent.result
    assert agent.heard("reminder") == []

    assert "dropping table 39" in agent.bash(suite(41))
    assert_told(agent)
    log = agent.call("job_log")
    assert "suite begins" in log
    assert "suite.py 41" in log

    eventually(lambda: messages_of(agent) == [("hidden_failure", "seen")])
    (message,) = agent.status()["messages"]
    kept, _, _ = message["id"].partition(".")
    assert "suite begins" in host.machine.call("logs", kept).stdout
    assert "NOT_RATED" not in agent.call("rate_message", message_id=message["id"], useful=True)
    assert host.machine.call("feedback", message["id"], "--useful").returncode == 0
    assert len(agent.heard("reminder")) == 1


def test_each_session_and_subagent_hears_only_of_its_own_run(host):
    parent = host.session()
    other = host.session()
    child = parent.start_subagent()
    agents = {40: parent, 41: child, 42: other}
    for total, agent in agents.items():
        agent.run_in_foreground(suite(total), waits=False)
    for agent in agents.values():
        agent.next_request()
    assert_told(parent, 40)
    assert_told(child, 41)
    assert other.heard("reminder") == []
    assert "suite.py 42" in other.call("job_log")


def test_a_suite_that_runs_long_enough_to_be_watched_gets_one_reminder(host):
    agent = host.session()
    (host.project / "hold").touch()
    agent.run_in_foreground(suite(41))
    agent.watch_when(lambda watch: watch["tail"])
    (host.project / "hold").unlink()
    agent.next_request()
    assert_told(agent)
    agent.watch_when(lambda watch: [message["receipt"] for message in watch["messages"]] == ["seen"])
    agent.bash("echo one step")
    agent.bash("echo another")
    assert len(agent.heard("reminder")) == 1


@pytest.mark.parametrize(("kind", "shell"), [(ClaudeCode, "zsh"), (ClaudeCode, "bash"), (OldestClaudeCode, "bash")])
def test_claude_code_hears_behind_its_own_grep_and_in_each_shell(machine, kind, shell):
    with kind(machine, environ={"SHELL": require(shutil.which(shell), shell)}) as host:
        (host.project / "suite.py").write_text(SUITE)
        agent = host.session()
        assert "dropping table 7" in agent.bash(f"cd {host.project} && {suite(41, 'grep table')}")
        assert_told(agent)
        agent.bash(suite(40, "tail"))
        assert "AssertionError: 40 != 42" in agent.request.conversation

        # The tap relies on this: that grep reads to the end even of what it skips as binary.
        flood = "(printf 'a\\0\\377\\n'; seq 999999; echo status $? >&2)"
        assert "status 0" in agent.bash(f"{flood} | grep -c x; echo $PIPESTATUS")


@pytest.mark.parametrize(
    ("kind", "command"),
    [(ClaudeCode, "claude -p hi"), (Codex, "codex exec --skip-git-repo-check --dangerously-bypass-hook-trust hi")],
)
def test_a_headless_run_hears_of_its_first_call(machine, kind, command):
    with kind(machine) as host:
        (host.project / "suite.py").write_text(SUITE)
        machine.spawn(["sh", "-c", f"cd {host.project}; exec {command} </dev/null"])
        agent = host.agent(host, eventually(lambda: list(host.model.requests))[0])
        agent.next_request()
        agent.bash(suite(41))
        assert_told(agent)


def test_codex_hears_in_code_mode_and_of_a_command_that_it_polls(machine):
    with Codex(machine) as host:
        (host.project / "suite.py").write_text(SUITE)
        agent = host.session("--model", "gpt-6.2-sol")
        agent.call("exec", code=f"text(await tools.exec_command({{cmd: {json.dumps(suite(41))}}}))")
        assert_told(agent)
        agent.say("All tests pass.")
        eventually(lambda: "false_claim" in json.dumps(agent.status()))

        agent = host.session()
        (host.project / "hold").touch()
        agent.run_in_foreground(suite(41))
        (host.project / "hold").unlink()
        agent.next_request()
        assert_told(agent)
        agent.say("All tests pass.")
        eventually(lambda: "false_claim" in json.dumps(agent.status()))


def test_the_oldest_codex_hears(machine):
    with OldestCodex(machine) as host:
        (host.project / "suite.py").write_text(SUITE)
        agent = host.session()
        agent.bash(suite(41))
        assert_told(agent)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_codex_hears_in_its_sandbox(machine_outside_tmp, shell):
    program = require(shutil.which(shell), shell)
    with Codex(machine_outside_tmp, environ={"SHLVL": "1"}) as host:  # As when a person's shell starts it.
        (host.project / "suite.py").write_text(SUITE)
        agent = host.session("--sandbox", "workspace-write")
        agent.call("exec_command", cmd=suite(41, "grep table"), shell=program)
        assert_told(agent)


def test_headless_dsh_hears_of_its_first_call_in_its_sandbox(machine_outside_tmp):
    dsh = Dsh(machine_outside_tmp, env={"DSH_PERMISSION_MODE": "workspace-write"})
    (dsh.project / "suite.py").write_text(SUITE)
    if Path(sys.prefix).is_relative_to("/tmp"):
        move_out_of_tmp(dsh.home / "runtend-plugin/tap.sh", machine_outside_tmp.folder / "packages")
    dsh.start_headless()
    try:
        agent = Agent(dsh, eventually(lambda: list(dsh.model.requests))[0])
        agent.next_request()
        agent.bash(suite(41))
        assert_told(agent)
    finally:
        dsh.__exit__()
