"""The local monitor starts on what a power cut leaves, or else says why it cannot."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest

from runtend.link.sessions.open_sessions import open_session_file
from runtend.system.home import Home
from runtend.system.repair_note import leave_repair_note
from tests.support.machine import TRAINER, python
from tests.support.waiting import eventually


@pytest.fixture
def data(machine):
    """The folder of a stopped monitor's data, which has a token of ada's."""
    machine.call("token", "create", "ada")
    machine.local.stop()
    return machine.local.folder / "appendonlydir"


def append(data, damage):
    with next(data.glob("*.incr.aof")).open("ab") as file:
        file.write(damage)


def in_a_terminal(machine, *arguments, env=None, **elsewhere):
    """What the terminal shows. `stdout` or `stderr` may lead elsewhere."""
    ours, theirs = pty.openpty()
    streams = {"stdout": theirs, "stderr": theirs} | elsewhere
    machine.call(*arguments, env=env, capture_output=False, **streams).check_returncode()
    os.set_blocking(ours, False)
    shown = b""
    with suppress(BlockingIOError):
        while True:
            shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return shown.decode()


@pytest.mark.parametrize("damage", [bytes(4096), b"x" * 4094 + b"\r\n"], ids=["zeros", "a line of text"])
def test_a_background_monitor_repairs_its_data_and_the_command_says_so_once(machine, data, damage):
    append(data, damage)
    first = in_a_terminal(machine, "token", "list")
    assert "ada" in first
    assert "Lost: the last 4,096 bytes" in first
    assert "Lost" not in in_a_terminal(machine, "token", "list")
    (copy,) = machine.local.folder.glob("damaged-*")
    assert str(copy) in first
    assert all(child.find() for child in machine.local.running().children)


def test_a_repair_that_a_job_brought_about_is_told_by_the_next_command(machine, data):
    append(data, bytes(4096))
    run = machine.train()
    run.tell("nan")
    run.expect("[runtend] reminder")
    assert "Lost: the last 4,096 bytes" in in_a_terminal(machine, "status")


def test_a_job_in_a_terminal_tells_of_the_repair_as_it_ends(machine, data):
    append(data, bytes(4096))
    ours, theirs = pty.openpty()
    command = [machine.runtend, "run", "--", *python(TRAINER)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, env=machine.env):
        eventually(lambda: machine.get("/v1/status").get("watches"))
    assert b"Lost: the last 4,096 bytes" in os.read(ours, 65536)


def test_a_monitor_in_the_foreground_says_so_itself(machine, data):
    append(data, bytes(4096))
    assert "Lost: the last 4,096 bytes" in machine.start("up").expect("the monitor is up")
    assert "Lost" not in in_a_terminal(machine, "status")


def test_word_of_a_repair_waits_for_a_person_and_reaches_no_script_or_agent(machine):
    home = Home(machine.home)
    leave_repair_note(home, "Lost: a little")
    session = open_session_file(home, "agent")
    session.parent.mkdir(parents=True)
    session.touch()
    assert machine.call("status", "--json").stderr == ""
    assert "Lost" not in in_a_terminal(machine, "status", stderr=subprocess.DEVNULL)
    assert "Lost" not in in_a_terminal(machine, "status", "--json", stdout=subprocess.PIPE)
    assert "Lost" not in in_a_terminal(machine, "run", "--", "true", stdout=subprocess.PIPE)
    assert "Lost" not in in_a_terminal(machine, "status", env={"DSH_SESSION_ID": "agent"})
    assert "Lost: a little" in in_a_terminal(machine, "status")


@pytest.mark.parametrize(
    "damage",
    [
        b"*3\r\n$3\r\nSET\r\n$1\r\na\r\n$4098\r\n{%s}\r\n" % bytes(4096),
        b"*1\r\n$5\r\nMULTI\r\n*2\r\n$3\r\nDEL\r\n$1\r\na\r\n",
    ],
    ids=["zeros within a value", "cut before the end of a transaction"],
)
def test_damage_that_redis_would_load_without_a_word_is_repaired_and_told(machine, data, damage):
    append(data, damage)
    assert f"Lost: the last {len(damage):,} bytes" in in_a_terminal(machine, "token", "list")
    assert len(list(machine.local.folder.glob("damaged-*"))) == 1


@pytest.mark.parametrize("with_its_redis", [False, True])
def test_a_monitor_that_was_killed_starts_again_with_no_word_of_damage(machine, with_its_redis):
    run = machine.train()
    run.tell("nan")
    run.expect("[runtend] reminder")
    record = machine.local.running()
    record.process.find().kill()
    if with_its_redis:
        record.children[0].find().kill()
    eventually(lambda: not record.process.find())
    shown = in_a_terminal(machine, "status")
    assert run.watch in shown
    assert "Lost" not in shown
    assert not list(machine.local.folder.glob("damaged-*"))


def test_damage_that_redis_meets_when_it_is_started_again_is_repaired_too(machine, data):
    machine.status()
    record = machine.local.running()
    (redis,) = record.children
    redis.find().suspend()
    append(data, bytes(4096))
    redis.find().kill()
    eventually(lambda: not record.process.find())
    assert "ada" in machine.call("token", "list").stdout


def test_zeros_in_the_monitors_own_notes_do_not_stop_it(machine, data):
    for name in ("redis-server.path", "monitor.json", "launched.json", "redis.conf"):
        (machine.local.folder / name).write_bytes(bytes(64))
    assert "ada" in machine.call("token", "list").stdout


@pytest.mark.parametrize("pattern", ["*.base.rdb", "*.manifest"])
def test_damage_that_cannot_be_repaired_is_named_and_nothing_is_changed(machine, data, pattern):
    (file,) = data.glob(pattern)
    file.write_bytes(bytes(90))
    before = {path: path.read_bytes() for path in data.iterdir()}
    done = machine.call("status")
    assert done.returncode == 1
    assert pattern.rpartition("*.")[2] in done.stderr
    assert str(machine.local.folder) in done.stderr
    assert "refused" not in done.stderr
    assert {path: path.read_bytes() for path in data.iterdir()} == before


def test_a_file_that_the_monitor_cannot_write_is_named(machine):
    (machine.local.folder / "redis.conf").mkdir()
    done = machine.call("status")
    assert "cannot start" in done.stderr
    assert "redis.conf" in done.stderr
