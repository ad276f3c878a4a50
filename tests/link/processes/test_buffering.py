"""A busy Python job whose lines are in its buffer, and the healthy jobs that look like one."""

import shlex
import sys

import psutil
import pytest

from runtend.detect.jobs.decide import decide
from runtend.detect.jobs.fold import apply
from runtend.detect.jobs.health import card
from runtend.hosts.terminal.relay.buffering import STARTUP
from runtend.protocol.events import Ended
from runtend.protocol.samples import Sample
from tests.link.processes.conftest import linux_only
from tests.support.waiting import eventually

pytestmark = linux_only

# It waits in place of working, and the samples are made to say that it is busy.
TRAINS = """
import sys
open("started", "w").close()
for step, _ in enumerate(sys.stdin):
    loss = 1 / (step + 1)
    print(f"step={step} loss={loss}")
"""
TO_A_LOG = "exec {python} job.py > run.log 2>&1"


@pytest.fixture
def busy_job(job, monkeypatch, tmp_path):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.setattr(Sample, "busy", True)

    def start(source=TRAINS, command=TO_A_LOG, **options):
        watched = job(source, command, **options)
        eventually((tmp_path / "started").exists)
        return watched

    return start


def causes(watched):
    return [message.cause for message in watched.messages]


@pytest.mark.parametrize(
    "command",
    [
        TO_A_LOG,
        "{python} job.py; true",
        "{python} job.py 2>&1 | tee run.log",
        "exec {python} -X utf8 -Bm job > run.log",
    ],
)
def test_it_is_said_once_with_the_remedy_and_shown_in_the_health(busy_job, command):
    watched = busy_job(command=command)
    assert watched.advance(50).messages == []
    (notice,) = watched.advance(200).messages
    assert (notice.kind, "python -u" in notice.text, "PYTHONUNBUFFERED=1" in notice.text) == ("notice", True, True)
    health = card(watched.watch)
    assert (health.health, "in a buffer" in health.detail) == ("no_readable_output", True)


def test_one_full_buffer_does_not_turn_it_green_but_steady_lines_do(busy_job, tmp_path):
    watched = busy_job().advance(80)

    def write_a_line():
        with (tmp_path / "run.log").open("a") as log:
            log.write(f"step={watched.now} loss={1 / watched.now}\n")

    write_a_line()
    assert card(watched.advance(20).watch).health == "no_readable_output"
    assert card(watched.advance(40, write_a_line).watch).health == "ok"
    assert causes(watched.advance(200)) == ["output_buffered"]


def test_the_notice_is_withdrawn_when_the_job_ends(busy_job):
    watched = busy_job().advance(80)
    apply(watched.watch, Ended(watch="w", at=81, how="exited", exit_code=0), watched.settings)
    assert decide(watched.watch, watched.settings, "act").withdraw == [watched.messages[0].id]


def test_the_loop_may_be_in_a_module_that_the_script_imports(busy_job, tmp_path):
    (tmp_path / "engine.py").write_text(TRAINS)
    assert causes(busy_job("import engine").advance(80)) == ["output_buffered"]


@pytest.mark.parametrize("program", ["-m fit.train", "job.py"])
def test_the_loop_may_be_deep_in_the_projects_package(busy_job, tmp_path, program):
    package = tmp_path / "src/fit"
    (package / "engine").mkdir(parents=True)
    (package / "train.py").write_text("from . import engine")
    (package / "engine/__init__.py").write_text("from ..loop import step")
    (package / "loop.py").write_text(TRAINS)
    watched = busy_job("import fit.train", f"PYTHONPATH=src exec {{python}} {program} > run.log 2>&1")
    assert causes(watched.advance(80)) == ["output_buffered"]


ON_A_TERMINAL = "import os, sys; os.dup2(os.openpty()[0], 1); os.execv(sys.executable, ['python', 'job.py'])"
LOOK_ALIKES = {
    "-u": (TRAINS, "exec {python} -Bu job.py > run.log 2>&1"),
    "PYTHONUNBUFFERED": (TRAINS, f"PYTHONUNBUFFERED=1 {TO_A_LOG}"),
    "under runtend run": (TRAINS, f"PYTHONPATH={shlex.quote(STARTUP)} {TO_A_LOG}"),
    "on a terminal": (TRAINS, f"exec {{python}} -c {shlex.quote(ON_A_TERMINAL)}"),
    "it flushes": (TRAINS.replace('{loss}")', '{loss}", flush=True)'), TO_A_LOG),
    "it prints to stderr": (TRAINS.replace('{loss}")', '{loss}", file=sys.stderr)'), TO_A_LOG),
    "it prints only a result": (TRAINS.replace("    print", "print"), TO_A_LOG),
    "a test runner": (TRAINS, "cp job.py pytest; exec {python} pytest > run.log 2>&1"),
    "data in a file": (TRAINS, "exec {python} job.py > rows.csv 2>&1"),
    "data with no telling name": (TRAINS, "exec {python} job.py > rows"),
    "data in a pipe": (TRAINS, "{python} job.py | gzip > rows.gz"),
    "output that is thrown away": (TRAINS, "exec {python} job.py > /dev/null 2>&1"),
}


@pytest.mark.parametrize(("source", "command"), LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_nothing_is_said_of_a_look_alike(busy_job, source, command):
    assert busy_job(source, command).advance(100).messages == []


def test_nothing_is_said_of_a_job_that_prints_anyway(busy_job, tmp_path):
    watched = busy_job()

    def log_a_line():
        with (tmp_path / "run.log").open("a") as log:
            log.write(f"INFO step={watched.now}\n")

    assert watched.advance(200, log_a_line).messages == []


@pytest.mark.parametrize("command", ["make 2>&1 | python job.py", "python job.py && npm test"])
def test_nothing_is_said_of_a_filter_or_of_tests(busy_job, command):
    assert busy_job(spec={"command": command}).advance(100).messages == []


def test_nothing_is_said_of_a_service(busy_job):
    assert busy_job(spec={"service": True}).advance(100).messages == []


def test_nothing_is_said_of_an_idle_job(busy_job, monkeypatch):
    monkeypatch.setattr(Sample, "busy", False)
    assert "output_buffered" not in causes(busy_job().advance(100))


def test_a_script_outside_the_agents_folders_is_not_read(busy_job):
    assert busy_job(may_read=lambda path: path.name != "job.py").advance(100).messages == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [(TO_A_LOG, ["output_buffered"]), ("{python} job.py; true", ["output_buffered"]), ("{python} job.py | gzip", [])],
)
def test_where_a_pipe_has_no_name_the_command_decides(busy_job, monkeypatch, command, expected):
    monkeypatch.setattr(psutil, "LINUX", False)
    watched = busy_job(command=command, spec={"command": command.format(python=sys.executable)})
    assert causes(watched.advance(100)) == expected
