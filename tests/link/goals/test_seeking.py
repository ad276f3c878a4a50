"""How a link finds an awaited line or port."""

import itertools
import subprocess
import sys
import time

import pytest

from runtend.link.goals.ports import PortFinder
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Ended, Goal, Reached
from runtend.protocol.messages import render
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.text.commands import runs_in_a_container, waits_for_a_watch
from runtend.text.secrets import Redactor
from tests.support.waiting import eventually

# It opens a port, starts anew with that port named as its inspector's, and then opens another.
DEBUGGED = """
import os, socket, sys
server = socket.create_server(("127.0.0.1", 0))
port = server.getsockname()[1]
if not sys.argv[1].startswith("--inspect"):
    server.set_inheritable(True)
    os.execv(sys.executable, [sys.executable, "-c", sys.argv[1], sys.argv[2].format(port=port)])
print(port, flush=True)
input()
"""


class Job:
    def __init__(self, folder):
        self.home = Home(folder)
        self.watch = LinkWatch(Intake("w", Redactor()), 0)
        self.pipe = self.watch.add_pipe("stdout")
        self.clock = itertools.count(1)

    def wait_for(self, until):
        self.watch.seeker.aim(Goal(id="g", until=until), until, self.home)

    def prints(self, text):
        self.pipe.write(text.encode())
        return reached(self.watch.poll(next(self.clock)))


def reached(events):
    return [event.line for event in events if isinstance(event, Reached)]


@pytest.fixture
def job(tmp_path):
    job = Job(tmp_path)
    yield job
    job.watch.let_go()


def test_a_line_with_no_end_counts_only_once_the_job_has_paused_on_it(job):
    job.wait_for("epoch 3$")
    assert job.prints("epoch 3") == []
    assert job.prints("0\nepoch 3") == []
    assert job.prints("") == ["epoch 3"]
    assert job.prints("\nepoch 3\n") == []


def test_a_prompt_matches_with_the_space_that_it_was_printed_with(job):
    job.wait_for("^Password: $")
    assert job.prints("Password: ") + job.prints("") == ["Password: "]


def test_what_runtend_run_has_printed_among_a_jobs_lines_does_not_count(job):
    message = render("reminder", "w-1.1", "the job is silent", ['The job "watching.sh" was running.'], [], "More: x")
    job.wait_for("watching")
    assert job.prints(f"runtend: watching as w-1\n{message}\n") == []
    assert job.prints(f"{message}\nwatching src\n") == ["watching src"]


def test_a_recent_line_is_found_with_no_output_kept_and_is_masked(job):
    job.prints("listening, password=hunter2hunter2\nGET /\n")
    job.wait_for("^listening")
    (line,) = job.prints("")
    assert line.startswith("listening")
    assert "hunter2" not in line


def test_a_line_is_found_in_the_skipped_part_of_a_flood_that_began_before_the_wait(job):
    rows = f"a row of the table {'.' * 200}\n" * 10_000
    job.prints(rows)
    job.wait_for(r"^shard \d+ written$")
    assert job.prints(f"{rows}\x1b[1mshard 7 written\x1b[0m\n{rows}") == ["shard 7 written"]


def test_a_jobs_last_words_come_before_its_end(job):
    job.wait_for("done")
    job.pipe.write(b"done")
    events = job.watch.end(Ended(watch="w", at=1, how="exited", exit_code=0))
    assert [event.type for event in events][-2:] == ["reached", "ended"]


@pytest.mark.parametrize("option", ["--inspect=127.0.0.1:{port}", "--inspect-brk=0"])
def test_a_debuggers_port_is_not_the_servers(option):
    command = [sys.executable, "-c", DEBUGGED, DEBUGGED, option]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        port = int(process.stdout.readline())
        finder = PortFinder(Tree(ProcessId.of(process.pid)))
        assert eventually(lambda: finder.look(time.monotonic())) == [f"127.0.0.1:{port}"]
        process.kill()


def test_what_a_command_line_says_of_a_wait():
    assert waits_for_a_watch("cd app && .venv/bin/runtend wait w-1 --ready | tail -3")
    assert not waits_for_a_watch("runtend wait w-1 --ready && npm run e2e")
    assert runs_in_a_container("docker compose up")
    assert not runs_in_a_container("docker compose up -d db && npm run dev")
