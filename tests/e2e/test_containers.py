"""Against a stand-in engine, written from the sources of Docker 26.1 and Podman 5.4, and from Docker 29.5's client."""

import json
import sys

import pytest

from runtend.errors import RuntendError
from runtend.hosts.terminal.watch import find_job
from runtend.link.bridge.saved_watches import SavedWatches
from runtend.link.sources.job import End
from runtend.link.sources.submissions import JobAddress
from runtend.system.home import Home
from tests.release.agent import Agent
from tests.support.machine import Machine
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("containers")
ID = "5e" * 32
ENGINE = f"""#!{sys.executable}
import os, sys
from pathlib import Path
here, verb = Path(sys.argv[0]).parent, sys.argv[1]
if (here / "error").exists():
    sys.exit((here / "error").read_text())
elif verb == "run":
    print("{ID}")
elif verb == "logs" and sys.argv[3].startswith("--since"):
    pass
elif verb in ("logs", "events"):
    print((here / verb).read_text(), end="")
    if verb == "events" and (here / "state-after-events").exists():
        (here / "state-after-events").replace(here / "state")
elif not (here / "state").exists():
    sys.exit("Error: inspecting object: no such container " + sys.argv[-1])
elif verb == "stop":
    (here / "stopped").write_text(sys.argv[2])
elif verb == "wait":
    print(3)
else:
    print((here / "state").read_text())
"""
# Recorded from Docker 29.5.2's client, with no engine behind its socket.
ENGINE_IS_DOWN = (
    "failed to connect to the docker API at unix:///run/docker.sock; check if the path is correct and if the daemon is "
    "running: dial unix /run/docker.sock: connect: no such file or directory"
)


def docker_event(action, **attributes):
    """As `handleContainerExit` in moby's daemon/monitor.go logs it."""
    return {"Type": "container", "Action": action, "Actor": {"ID": ID, "Attributes": attributes}}


def stop_events(status):
    """Return the events of a `docker stop`, whose signal the program catches."""
    return [docker_event("kill", signal="15"), docker_event("die", exitCode=str(status)), docker_event("stop")]


def podman_death(status):
    """As `Event` in Podman's cmd/podman/system/events.go prints it."""
    return {"ContainerExitCode": status, "ID": ID, "Status": "died", "Type": "container"}


class Engine:
    def __init__(self, folder):
        self._folder = folder
        self.env = {"PATH": str(folder)}
        (folder / "podman").write_text(ENGINE)
        (folder / "podman").chmod(0o755)
        self.logs("starting")
        self.remembers()
        self.shows("running")

    def logs(self, *lines):
        (self._folder / "logs").write_text("".join(f"{line}\n" for line in lines))

    def prompts(self, prompt):
        (self._folder / "logs").write_text(prompt)

    def remembers(self, *events):
        (self._folder / "events").write_text("".join(f"{json.dumps(event)}\n" for event in events))

    def stops(self):
        (self._folder / "error").write_text(ENGINE_IS_DOWN)

    def starts(self):
        (self._folder / "error").unlink()

    def shows(self, status, restarts=0, config=None, host=None, **state):
        described = {"Id": ID, "Name": "/trainer", "RestartCount": restarts, "State": {"Status": status} | state}
        described |= {"Config": {"Image": "lab/train", "Cmd": None} | (config or {}), "HostConfig": host}
        (self._folder / "next").write_text(json.dumps([described]))
        (self._folder / "next").replace(self._folder / "state")

    def restarts_during_the_next_look(self, status):
        """Show the container as exited, and as running again once the events have been read."""
        (self._folder / "state-after-events").write_text((self._folder / "state").read_text())
        self.remembers(*stop_events(status), docker_event("start"), docker_event("restart"))
        self.shows("exited", ExitCode=status)

    def removes(self):
        (self._folder / "state").unlink()


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        machine.status()
        yield machine


@pytest.fixture
def engine(tmp_path):
    return Engine(tmp_path)


@pytest.fixture
def run(machine, engine):
    run = machine.start("watch", "--container", "trainer", env=engine.env)
    machine.watch_when(run.watch, lambda status: status["tail"] and status["scheduled"])
    return run


def test_run_leaves_a_link_on_a_detached_containers_log(machine, engine):
    engine.logs(*(f"step={step} loss={'nan' if step > 4 else 1}" for step in range(9)))
    done = machine.call("run", "--", "podman", "run", "-d", "lab/train", env=engine.env)
    assert (done.returncode, done.stdout) == (0, f"{ID}\n")
    (log,) = machine.home.rglob("detached/*.log")
    eventually(lambda: "loss=nan" in log.read_text())
    engine.shows("exited", ExitCode=0)
    machine.watch_when(log.stem, lambda status: status["outcome"])


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"status": "exited", "ExitCode": 137, "OOMKilled": True}, "ran out of memory"),
        ({"status": "exited", "ExitCode": 2}, "status 2"),
        ({"status": "restarting", "restarts": 4}, "keeps restarting"),
        ({"status": "running", "Health": {"Status": "unhealthy", "Log": [{"Output": "no answer"}]}}, "no answer"),
    ],
)
def test_what_the_engine_says_is_told(engine, run, state, words):
    engine.shows(**state)
    assert run.expect(words).count("[runtend] reminder") == 1


def test_the_status_of_a_container_that_removes_itself_is_not_lost(engine, run):
    engine.removes()
    assert "[runtend] reminder" in run.expect("status 3")


def test_a_container_that_ran_out_of_memory_and_removed_itself_is_not_taken_for_stopped(engine, run):
    engine.remembers(docker_event("start"), docker_event("oom"), docker_event("die", exitCode="137"))
    engine.removes()
    assert "[runtend] reminder" in run.expect("ran out of memory")


@pytest.mark.parametrize("death", [docker_event("die", exitCode="2"), podman_death(2)], ids=["docker", "podman"])
def test_a_container_that_dies_and_removes_itself_at_once_is_told_in_the_terminal(machine, engine, death):
    engine.remembers(death, docker_event("exec_die", exitCode="0"))
    engine.removes()
    done = machine.call("run", "--", "podman", "run", "-d", "--rm", "lab/train", env=engine.env)
    assert (done.returncode, done.stdout, done.stderr.count("[runtend] reminder")) == (0, f"{ID}\n", 1)
    assert "failed with exit status 2, and was removed before its log could be read" in done.stderr


def test_a_stopped_engine_is_not_the_containers_end(engine, monkeypatch):
    monkeypatch.setenv("PATH", engine.env["PATH"])
    container = find_job(JobAddress("container", "trainer"))
    engine.stops()
    with pytest.raises(RuntendError, match="failed to connect"):
        container.look()
    engine.starts()
    assert container.look().state == "running"
    engine.shows("exited", ExitCode=2)
    assert container.look().exit_code == 2
    container.close()


def test_a_container_that_is_caught_in_the_middle_of_a_restart_has_not_ended(engine, monkeypatch):
    monkeypatch.setenv("PATH", engine.env["PATH"])
    container = find_job(JobAddress("container", "trainer"))
    engine.restarts_during_the_next_look(status=1)
    assert not isinstance(container.look(), End)
    assert container.look().state == "running"
    container.close()


NVIDIA = {"ExposedPorts": {"6006/tcp": {}, "8888/tcp": {}}, "Cmd": ["python", "train.py"]}
POSTGRES = {"ExposedPorts": {"5432/tcp": {}}, "Cmd": ["postgres"]}


@pytest.mark.parametrize(
    ("config", "host", "serves"),
    [
        (NVIDIA, {"NetworkMode": "bridge", "PortBindings": {}}, False),
        (NVIDIA, {"NetworkMode": "host"}, False),
        (NVIDIA | {"ExposedPorts": {"22/tcp": {}}}, {"NetworkMode": "host"}, False),
        (NVIDIA, {"PortBindings": {"6006/tcp": [{"HostPort": "6006"}], "22/tcp": [{"HostPort": "2222"}]}}, False),
        (NVIDIA, {"PortBindings": {"6006/tcp": [{"HostPort": "6006"}], "8000/tcp": [{"HostPort": "80"}]}}, True),
        ({"ExposedPorts": {"8080/tcp": {}}}, {"NetworkMode": "default"}, False),
        (POSTGRES, {"NetworkMode": "bridge", "PortBindings": {"5432/tcp": [{"HostPort": "5432"}]}}, True),
        (POSTGRES, {"NetworkMode": "bridge", "PublishAllPorts": True}, True),
        (POSTGRES, {"NetworkMode": "shop"}, True),
        ({"Cmd": ["celery", "-A", "shop", "worker"]}, {"NetworkMode": "bridge"}, True),
    ],
)
def test_a_port_that_an_image_only_exposes_makes_no_service(engine, monkeypatch, config, host, serves):
    monkeypatch.setenv("PATH", engine.env["PATH"])
    engine.shows("running", config=config, host=host)
    assert find_job(JobAddress("container", "trainer")).is_service is serves


def test_a_container_that_someone_stopped_is_no_news(machine, engine, run):
    engine.shows("exited", ExitCode=143)
    run.finish()
    assert (machine.status(run.watch)["outcome"], "[runtend]" in run.stderr) == ("interrupted", False)


def test_an_unknown_container_is_refused(machine, engine):
    engine.removes()
    done = machine.call("watch", "--container", "trainer", env=engine.env)
    assert (done.returncode, "no such container trainer" in done.stderr) == (1, True)


def agent_runs(machine, engine, session, command="podman run -d lab/train"):
    """Return an agent that has just run the command, which printed the container's id."""
    agent = Agent(machine, sys.executable, session, engine.env)
    call = {"type": "tool_result", "tool": "bash", "input": {"command": command}, "output": f"{ID}\n"}
    agent.say("event", event=call)
    return agent


def watch_of(machine, session, condition):
    def listed():
        return [watch for watch in machine.get("/v1/status").get("watches", []) if watch["session"] == session]

    (watch,) = eventually(listed)
    return machine.watch_when(watch["id"], condition)


def test_an_agent_hears_that_its_container_has_failed(machine, engine):
    engine.logs("FATAL: no password is set")
    engine.shows("exited", ExitCode=1)
    reminder = agent_runs(machine, engine, "starter").read("reminder")
    assert f"container {ID[:12]}" in reminder
    assert "exit status 1" in reminder
    assert "no password is set" in reminder


@pytest.mark.parametrize("removed", [False, True], ids=["stop", "rm"])
def test_an_agent_hears_nothing_of_a_container_that_it_ends_itself(machine, engine, removed):
    session = f"ender-{removed}"
    engine.logs("Traceback (most recent call last):", '  File "serve.py", line 9, in <module>', "SystemError: SIGTERM")
    agent_runs(machine, engine, session)
    watch_of(machine, session, lambda status: status["tail"] and status["scheduled"])

    engine.remembers(*stop_events(1))
    if removed:
        engine.removes()
    else:
        engine.shows("exited", ExitCode=1)
    status = watch_of(machine, session, lambda status: status["outcome"])
    assert status["outcome"] == "interrupted"
    assert status["messages"] == []


@pytest.mark.parametrize("trouble", ["stops", "removes"], ids=["engine-out-of-reach", "another-engine"])
def test_an_agent_hears_nothing_of_a_container_that_its_link_cannot_see(machine, engine, trouble):
    getattr(engine, trouble)()
    agent_runs(machine, engine, f"blind-{trouble}", "sudo podman run -d lab/train")
    status = watch_of(machine, f"blind-{trouble}", lambda status: status["outcome"])
    assert status["outcome"] == "detached"
    assert status["messages"] == []


def agent_with_a_database(machine, engine, session):
    """Return an agent whose link has been watching its running container."""
    agent = agent_runs(machine, engine, session, "podman run -d postgres")
    watch_of(machine, session, lambda status: status["tail"] and status["scheduled"])
    return agent


def assert_ends_in_silence(machine, session):
    status = watch_of(machine, session, lambda status: status["outcome"] or status["messages"])
    assert status["messages"] == []
    assert status["outcome"] == "detached"


def test_an_agent_hears_nothing_of_the_prompt_in_its_sandbox(machine, engine):
    engine.prompts(">>> ")
    engine.shows("running", config={"OpenStdin": True, "Cmd": ["python3"]})
    agent_runs(machine, engine, "sandboxer", "podman run -dit python")
    assert_ends_in_silence(machine, "sandboxer")


def test_an_agent_hears_nothing_when_its_user_quits_the_engine(machine, engine):
    agent_with_a_database(machine, engine, "quitter")
    engine.stops()
    assert_ends_in_silence(machine, "quitter")


def test_a_container_that_is_left_running_is_not_awaited_after_its_session(machine, engine):
    """If its watch stayed open, the agent and its user would be told that contact with the machine is lost."""
    agent_with_a_database(machine, engine, "leaver").leave()
    assert_ends_in_silence(machine, "leaver")


def test_an_agents_container_has_an_automatic_watch(machine, engine):
    """Otherwise its user would be alerted when the machine goes down with the database still running."""
    agent_with_a_database(machine, engine, "unasked")
    (watch,) = SavedWatches(Home(machine.home), "unasked").load()
    assert watch.spec.automatic


def test_a_resumed_session_hears_nothing_of_a_container_that_went_down_with_its_machine(machine, engine):
    agent = agent_with_a_database(machine, engine, "rebooted")
    agent.crash()
    engine.shows("exited", ExitCode=255)  # Docker gives this status to those that it finds dead at its start.

    Agent(machine, sys.executable, "rebooted", engine.env)
    assert_ends_in_silence(machine, "rebooted")
