"""A source is one file and one row. These are added to a copy of the package, and nothing else in it is changed.

The example is a queue that keeps each job's status and log in files. Like a watch on CI that follows a push, it goes
by the folder in which its job was submitted, and its option's value may be left out.
"""

import shutil
import sys
from pathlib import Path

import pytest

import runtend
from tests.release.agent import Agent
from tests.support.machine import Machine
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("add_a_source")]

FILE = """
import re

from runtend.link.sources.job import End, RemoteJob
from runtend.protocol.events import Scheduled


class QueuedJob(RemoteJob):
    LOOK_EVERY_S = 0.1

    def __init__(self, job_id, home, folder):
        super().__init__(job_id, home, folder)
        self.name = f"queued job {job_id}"
        self.logs = [str(folder / f"{job_id}.log")]

    @classmethod
    def is_submitted_by(cls, command):
        return command.startswith("enqueue ")

    @classmethod
    def submitted_ids(cls, command, output):
        return re.findall(r"queued as (\\w+)", output)

    def look(self):
        status = self.folder / f"{self.id}.status"
        if status.exists():
            return End("exited", exit_code=int(status.read_text()))
        return Scheduled(state="running")
"""
ROW = 'Source("queue", "[JOB]", "A job in the queue.", r"enqueue", "queue.QueuedJob", default="latest"),'


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    sources = shutil.copytree(Path(runtend.__file__).parent, folder / "runtend") / "link" / "sources"
    (sources / "queue.py").write_text(FILE)
    table = sources / "__init__.py"
    table.write_text(table.read_text().replace("SOURCES = (", f"SOURCES = ({ROW}"))

    enqueue = folder / "enqueue"
    enqueue.write_text('#!/bin/sh\necho "queued as $1"\n')
    enqueue.chmod(0o755)

    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        machine.status()  # This starts the monitor from the unchanged package: it need not know the source.
        machine.env["PYTHONPATH"] = str(folder)
        machine.env["PATH"] = f"{folder}:{machine.env['PATH']}"
        yield machine


def fail(machine, job):
    (machine.folder / f"{job}.log").write_text("the disk has gone\n")
    (machine.folder / f"{job}.status").write_text("3")


def assert_tells_of_the_failure(text):
    assert "[runtend] reminder" in text
    assert "exit status 3" in text
    assert "the disk has gone" in text


def test_run_follows_the_job_that_its_command_submits(machine):
    fail(machine, "first")
    done = machine.call("run", "--", "enqueue", "first")
    assert done.returncode == 0
    assert done.stdout == "queued as first\n"

    messages = Path(done.stderr.split("messages to ")[1].strip())
    eventually(lambda: "[runtend] reminder" in messages.read_text())
    assert_tells_of_the_failure(messages.read_text())


def test_watch_has_an_option_for_it(machine):
    assert "A job in the queue." in machine.call("watch", "--help").stdout
    fail(machine, "second")
    assert_tells_of_the_failure(machine.call("watch", "--queue", "second").stderr)


def test_the_options_value_may_be_left_out(machine):
    fail(machine, "latest")
    assert_tells_of_the_failure(machine.call("watch", "--queue", "--purpose", "build").stderr)


def test_an_agent_hears_of_the_job_that_it_has_submitted(machine):
    fail(machine, "third")
    agent = Agent(machine, sys.executable, "submitter")
    call = {"type": "tool_result", "tool": "bash", "input": {"command": "enqueue third"}, "output": "queued as third\n"}
    agent.say("event", event=call)

    reminder = agent.read("reminder")
    assert "queued job third" in reminder
    assert_tells_of_the_failure(reminder)
