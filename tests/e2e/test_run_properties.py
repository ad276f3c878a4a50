"""Generated jobs, under `env` and under `runtend run`: the same bytes, statuses, files and leftover processes."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from tests.support.machine import Machine, python
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The jobs use /dev/full and GNU tools")

ROW = "x" * 300
STEPS = [
    "echo one line",
    "printf 'no line end'",
    "echo a complaint >&2",
    r"printf 'a\0b\377\r\n'",
    "seq 40000",
    "seq 20000 >&2",
    "cat",
    "cat data && rm data",
    "seq 5 > made",
    "echo again >> /dev/stdout",
    'echo "$(seq 50000 | head -1)"',  # With SIGPIPE ignored, the line would otherwise race a complaint from `seq`.
    f"for w in 1 2 3; do (for n in $(seq 200); do echo {ROW}; done) & done; wait",
    "trap 'echo caught' USR1; kill -USR1 $$",
    "trap 'echo caught' USR2; kill -USR2 $$; trap '' PIPE",
    "sleep 900 </dev/null >/dev/null 2>&1 & echo $! >> ../left",
    "exec >&-",
    "exec 2>&1",
    "env | grep -v -e '^_=' -e PWD= | sort",
    shlex.join(python("import sys; print('from Python'); print(sys.flags, sys.path, file=open('flags', 'w'))")),
]
ENDS = ["exit", "exit 0", "exit 7", "kill -TERM $$", "kill -KILL $$", "kill -PIPE $$"]
# Each is a line of bash in which JOB stands for the job. A job's bytes, once it has begun them, never race a reader.
PLACES = [
    "JOB",
    "JOB 2>&1",
    "JOB > out.log",
    "JOB > dump.sql 2> errors",
    "JOB >> out.log 2>&1",
    "{ echo before; JOB; echo after; } > out.log",
    "JOB > /dev/null",
    "JOB > /dev/full",
    "JOB >&-",
    "JOB | cksum",
    "JOB 2>&1 | tail -3",
    "(seq 9 || true) | JOB | cat",  # A job that reads nothing may be gone before `seq` writes.
    "echo $(JOB) | cksum",
    "JOB & wait $!",
    "exec 3> >(:); wait $!; JOB >&3",
    "ulimit -c 0 -f 60; JOB > backup",
    "trap '' HUP INT; JOB < data",
]
jobs = st.tuples(st.lists(st.sampled_from(STEPS), min_size=1, max_size=4), st.sampled_from(ENDS)).map(
    lambda job: "\n".join([*job[0], job[1]])
)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("machine")) as machine, machine.refused():
        yield machine


def without_our_lines(data):
    """runtend's own go to standard error. One may have had to end the job's unfinished line."""
    lines = data.splitlines(keepends=True)
    return b"".join(line for line in lines if not line.startswith((b"runtend: ", b"[runtend] ")))


def in_session(leader):
    found = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return sorted(found)


def outcome(machine, starter, script, place):
    with tempfile.TemporaryDirectory(dir=machine.folder) as scratch:
        folder = Path(scratch, "work")
        folder.mkdir()
        (folder / "data").write_text("a row of data\n" * 5000)
        left = Path(scratch, "left")
        left.touch()
        line = place.replace("JOB", f"2>&9 9>&- {starter} sh -c {shlex.quote(script)}")
        line += '; echo "${PIPESTATUS[@]}" > status'
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        # bash reports a killed job with its id and its command, which differ.
        command = ["bash", "-c", f"exec 9>&2 2>/dev/null; {line}"]
        shell = subprocess.Popen(command, cwd=folder, env=machine.env, start_new_session=True, **pipes)
        try:
            stdout, stderr = shell.communicate(timeout=60)
            its_own = sorted(map(int, left.read_text().split()))
            eventually(lambda: in_session(shell.pid) == its_own)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, 9)
        files = {path.name: without_our_lines(path.read_bytes()) for path in folder.iterdir()}
        return without_our_lines(stdout), without_our_lines(stderr), files, len(its_own)


def check(machine, place, scripts):
    @seed(place)  # Or each place would get the same few jobs.
    @settings(max_examples=6, phases=[Phase.generate], derandomize=False)
    @given(scripts)
    def same_as_under_env(script):
        assert outcome(machine, f"{machine.runtend} run --", script, place) == outcome(machine, "env", script, place)

    same_as_under_env()


@pytest.mark.parametrize("place", PLACES)
def test_a_generated_job_runs_as_under_env(machine, place):
    check(machine, place, jobs)


@pytest.mark.parametrize("reader", ["head -1", "grep -q 1", "true"])
def test_a_job_that_outlasts_its_reader_ends_as_under_env(machine, reader):
    check(machine, f"JOB | {reader}", jobs.map(lambda script: f"seq 500000 || echo $? > cut_short\n{script}"))
