"""The local monitor starts on what a power cut leaves, or else says why it cannot."""

import os
import pty
import subprocess

import pytest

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


@pytest.mark.parametrize("damage", [bytes(4096), b"x" * 4094 + b"\r\n"], ids=["zeros", "a line of text"])
def test_a_background_monitor_repairs_its_data_and_the_command_says_so_once(machine, data, damage):
    append(data, damage)
    first, second = (machine.call("token", "list") for _ in range(2))
    assert (first.returncode, "ada" in first.stdout, second.stderr) == (0, True, "")
    assert "Lost: the last 4,096 bytes" in first.stderr
    (copy,) = machine.local.folder.glob("damaged-*")
    assert str(copy) in first.stderr
    assert all(child.find() for child in machine.local.running().children)


def test_a_repair_that_a_job_brought_about_is_told_by_the_next_command(machine, data):
    append(data, bytes(4096))
    run = machine.train()
    run.tell("nan")
    run.expect("[runtend] reminder")
    assert "Lost: the last 4,096 bytes" in machine.call("status").stderr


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
    assert machine.call("status").stderr == ""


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
