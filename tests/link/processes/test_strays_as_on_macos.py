"""Processes that have lost their parents, seen with only what macOS would show of them."""

import os
import shlex
import sys
import time
from types import SimpleNamespace

import pytest

from runtend.link.bridge.escapes import Escapes
from runtend.link.processes.marks import ShellVariables
from runtend.link.processes.spared import is_shared
from runtend.link.records.leftovers import LeftoverSearch
from runtend.link.records.sessions import ServedSession, record_close, record_successor, session_records
from runtend.link.records.stopping import stop_leftover
from runtend.system.home import Home
from runtend.system.process import ProcessId
from tests.link.processes.conftest import linux_only
from tests.link.processes.test_as_on_macos import _macos  # noqa: F401
from tests.support.waiting import eventually

pytestmark = linux_only

VARIABLES = ShellVariables("TOY_SESSION", "TOY_SHELL")
NAP = f"{shlex.quote(sys.executable)} -c 'import time; print(1, flush=True); time.sleep(600)'"


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.folder("any")
    return home


@pytest.fixture
def leave(spawn, tmp_path):
    """Run a command as an agent's shell would, and wait for its job's first line."""

    def run(command, session=tmp_path.name, **variables):
        log = tmp_path / "run.log"
        log.unlink(missing_ok=True)
        spawn(command, env=os.environ | {"TOY_SESSION": session, "TOY_SHELL": "1"} | variables).wait()
        eventually(lambda: log.exists() and log.read_text())

    return run


def record(home, session, host=None, **fields):
    hosts = [ProcessId.of(host or os.getpid())]
    session_records(home).put(
        ServedSession(id=session, host="toy", project="shop", variables=VARIABLES, hosts=hosts, **fields)
    )


def names(processes):
    return [process.name()[:6] for process in processes]


def test_a_job_is_known_by_its_program_although_its_shell_and_its_tee_hide_their_variables(leave, tmp_path):
    command = f"(cd . && {NAP} 2>&1 | tee run.log) &"
    leave(command)
    (escape,) = Escapes(VARIABLES).left_by(command, {tmp_path.name})
    assert (escape.root.find().name(), escape.files) == ("sh", {str(tmp_path / "run.log")})
    assert Escapes(VARIABLES).left_by(command, {"another"}) == []
    assert Escapes(VARIABLES).left_by(command.replace("run.log", "other.log"), {tmp_path.name}) == []


def test_a_log_named_by_a_variable_does_not_claim_an_earlier_commands_process(leave, tmp_path):
    escapes = Escapes(VARIABLES)
    leave(f"{NAP} > run.log &")
    escapes.note_command("ssh -N bastion > run.log &", {tmp_path.name}, time.time())

    command = f"LOG=run.log; {NAP} > $LOG &"
    leave(command)
    escapes.note_command(command, {tmp_path.name}, time.time())
    assert len(escapes.find(time.time())) == 1


def test_a_job_of_the_systems_own_programs_cannot_be_proved_anyones(leave, tmp_path):
    command = "sh -c 'echo 1; sleep 600' > run.log &"
    leave(command)
    assert Escapes(VARIABLES).left_by(command, {tmp_path.name}) == []


def test_what_is_left_when_the_host_and_its_link_are_killed_is_listed_and_can_be_stopped(leave, spawn, home, tmp_path):
    host = spawn("exec sleep 600")
    record(home, tmp_path.name, host.pid)
    leave(f"({NAP} > run.log; true) &")
    assert LeftoverSearch(home).find() == []

    host.kill()
    host.wait()
    (left,) = LeftoverSearch(home).find()
    assert names(left.processes) == ["sh", "python"]
    assert len(stop_leftover(left, home, "a person").ended) == 2
    assert (LeftoverSearch(home).find(), session_records(home).all()) == ([], [])


def test_a_subagents_and_a_cleared_conversations_processes_are_left_only_with_the_whole_session(leave, home, tmp_path):
    first, child, second = (f"{tmp_path.name}-{name}" for name in ("first", "child", "second"))
    record(home, first)
    record(home, child, part_of=first, closed_at=1)
    record(home, second)
    record_successor(home, first, second)
    for session in (first, child):
        leave(f"{NAP} > run.log &", session)
    assert LeftoverSearch(home).find() == []

    record_close(home, second)
    assert sorted(left.session.id for left in LeftoverSearch(home).find()) == [child, first]


def test_the_monitor_and_a_shared_helper_are_no_leftovers(leave, home, tmp_path):
    record(home, tmp_path.name, closed_at=1)
    leave(f"{NAP} > run.log &", RUNTEND_STOPPABLE="")
    (tmp_path / "ssh-agent").symlink_to(os.path.realpath(sys.executable))
    leave(f"./ssh-agent {NAP.partition(' ')[2]} > run.log &")
    assert LeftoverSearch(home).find() == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("tmux new -d npm run dev", True),
        ("/usr/bin/java -cp a.jar org.gradle.launcher.daemon.bootstrap.GradleDaemon 8.10", True),
        ("/Applications/Visual Studio Code.app/Contents/MacOS/Electron .", True),
        ("/usr/share/code/code .", True),
        ("/Applications/Google Chrome.app/Contents/MacOS/Google Chrome --headless=new", False),
        ("/Applications/Xcode.app/Contents/Developer/Library/Python.app/Contents/MacOS/Python app.py", False),
        ("java -jar app.jar", False),
        ("node /home/ada/code serve", False),
    ],
)
def test_what_other_work_may_depend_on(line, expected):
    assert is_shared(SimpleNamespace(cmdline=line.split)) == expected
