"""Jobs that get away from each real host: followed, stopped by a person, and listed when their session has ended."""

import os
import shlex
import sys

import pytest

from tests.e2e.test_containers import Engine
from tests.hosts.test_foreground import HOSTS
from tests.support.dsh import Dsh
from tests.support.escapes import SERVER, Strays
from tests.support.machine import Machine
from tests.support.terminals import Codex
from tests.support.waiting import eventually

pytestmark = [pytest.mark.host, pytest.mark.slow]


@pytest.fixture(params=HOSTS)
def host(request, tmp_path, monkeypatch):
    (tmp_path / "engine").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "engine"), prepend=os.pathsep)
    with Machine(tmp_path) as machine:
        machine.configure("auto_watch.after_s = 1")
        with request.param(machine) as host, Strays(host.project):
            yield host


def in_the_background(host, command, log):
    if isinstance(host, Codex):  # It ends a command's whole process group when the command returns.
        return f"setsid nohup {command} > {log} 2>&1 &"
    return f"nohup {command} > {log} 2>&1 &"


def followed(agent, word):
    def found():
        return [watch for watch in agent.status()["watches"] if word in watch["command"] and watch["pid"]]

    return eventually(found)[0]["id"]


def end_session(host):
    if isinstance(host, Dsh):
        host.running.process.terminate()
    else:
        host.close_windows()


def test_a_job_that_gets_away_is_followed_and_can_be_stopped_and_what_is_left_is_listed(host):
    machine = host.machine
    agent = host.session()
    # The call has a watch of its own by the time that it returns.
    agent.bash(f"{in_the_background(host, agent.train_command(), 'run.log')} sleep 4")
    training = followed(agent, "train.py")
    machine.watch_when(training, lambda watch: watch["health"] == "ok")
    assert [watch["id"] for watch in agent.status()["watches"]] == [training]
    agent.order.write_text("nan")
    agent.hear("reminder")
    assert "the loss has turned nan" in agent.request.conversation

    agent.background(agent.train_command())
    (job,) = eventually(
        lambda: [watch["id"] for watch in agent.status()["watches"] if watch["job"] and not watch["outcome"]]
    )
    machine.watch_when(job, lambda watch: watch["sample"])
    for name in (training, job):
        assert machine.call("stop", name).stdout.startswith("Ended pid ")
        assert machine.watch_when(name, lambda watch: watch["outcome"])["outcome"] == "interrupted"
    agent.bash("echo next")
    assert agent.request.conversation.count("was stopped by a person") == 2
    assert len(agent.heard("reminder")) == 1

    engine = Engine(machine.folder / "engine")
    engine.logs("FATAL: no password is set")
    engine.shows("exited", ExitCode=1)
    agent.bash(f"{machine.folder}/engine/podman run -d postgres")  # A login shell has a PATH of its own.
    agent.repeat_until(lambda: "no password is set" in agent.request.conversation, "sleep 0.3")

    (host.project / "serve.py").write_text(SERVER)
    # DSH ends its commands' groups when it exits.
    agent.bash(f"setsid nohup {shlex.quote(sys.executable)} serve.py > serve.log 2>&1 & sleep 0.2")
    port = int(eventually((host.project / "serve.log").read_text).split()[-1])
    server = followed(agent, "serve.py")
    assert machine.status()["leftovers"] == []

    end_session(host)
    (left,) = eventually(lambda: machine.status()["leftovers"])
    assert (left["session"], left["ports"]) == (agent.id, [port])
    assert machine.watch_when(server, lambda watch: watch["outcome"])["messages"] == []
    assert machine.call("stop", left["id"]).returncode == 0
    assert machine.status()["leftovers"] == []
