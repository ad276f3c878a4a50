"""The job depends on no part that watches it, and meets its own errors."""

import json
import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.machine import python
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The cases use /proc and Linux's limits")

TICKING = """
import json, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
print(json.dumps(["x" * 100] * 250_000))
signal.setitimer(signal.ITIMER_REAL, 0)
"""
POOL = """
import json, multiprocessing
def row(n):
    print(json.dumps({"n": n, "text": "x" * 200}), flush=True)
with multiprocessing.get_context("fork").Pool(4) as pool:
    pool.map(row, range(20_000), 50)
"""
CHECKPOINT = """
import os, signal, sys
for n in range(200_000):
    print(n)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.kill(os.getpid(), signal.SIGTERM)
signal.sigwait([signal.SIGTERM])
print("saved with", len(os.listdir("/proc/self/task")), "thread")
"""
HANG_THE_LINK = """
import sys, threading
if "runtend.hosts.terminal.run" in sys.orig_argv:
    threading.Event().wait()
"""
FLOOD_WHEN_TOLD = "echo begun >&2; read line; seq 3000000; exit 3"


@pytest.fixture
def machine(machine):
    with machine.refused():
        yield machine


def bash(machine, script, **options):
    line = f"RUN={shlex.quote(machine.runtend + ' run --')}; {script}"
    options = {"capture_output": True, "text": True, "timeout": 100, "stdin": subprocess.DEVNULL} | options
    return subprocess.run(["bash", "-c", line], cwd=machine.folder, env=machine.env, **options)


def link_of(process):
    def is_link(child):
        return "runtend.hosts.terminal.run" in child.cmdline()

    return eventually(lambda: next(filter(is_link, psutil.Process(process.pid).children()), None))


@pytest.mark.parametrize("to", ["", "> out.json && cat out.json"])
def test_one_large_write_is_whole_while_a_timer_ticks(machine, to):
    assert len(json.loads(bash(machine, f"$RUN {shlex.join(python(TICKING))} {to}").stdout)) == 250_000


def test_one_large_write_is_whole_when_the_job_is_stopped_and_continued(machine):
    job = python("import os, sys; print(os.getpid(), file=sys.stderr); print('x' * 25_000_000)")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([machine.runtend, "run", "--", *job], env=machine.env, **pipes) as run:
        process = psutil.Process(int(next(line for line in run.stderr if line.strip().isdigit())))
        size = len(run.stdout.read(1))
        process.suspend()
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        process.resume()
        assert size + len(run.stdout.read()) == 25_000_001


@pytest.mark.parametrize("script", ["{job}", "{job} > rows; cat rows", "({job} & {job}; wait) | cat"])
def test_the_rows_of_several_writers_are_whole(machine, script):
    rows = bash(machine, script.format(job=f"$RUN {shlex.join(python(POOL))}")).stdout.splitlines()
    assert len([json.loads(row) for row in rows]) == 20_000 * script.count("{job}")


def test_a_job_whose_backup_has_no_room_keeps_its_source(machine):
    (machine.folder / "data").write_bytes(b"x" * 1_030_000)
    done = bash(machine, "ulimit -f 1000; $RUN sh -c 'trap \"\" XFSZ; cat data && rm data' > backup")
    assert (done.returncode, "File too large" in done.stderr, (machine.folder / "data").exists()) == (1, True, True)


def test_a_job_that_blocks_a_signal_after_a_flood_keeps_it_to_itself(machine):
    done = bash(machine, f"$RUN {shlex.join(python(CHECKPOINT))} | tail -1")
    assert done.stdout == "saved with 1 thread\n"


@pytest.mark.parametrize("is_first", [True, False], ids=["waiting for its link", "beside its link"])
def test_a_job_runs_where_the_link_has_no_room(machine, is_first):
    if not is_first:
        bash(machine, "$RUN true")
    done = bash(machine, "set -o pipefail; ulimit -v 80000; $RUN sh -c 'seq 3000000; exit 3' | cksum")
    assert (done.returncode, done.stdout) == (3, bash(machine, "seq 3000000 | cksum").stdout)
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV, signal.SIGSTOP])
def test_a_job_finishes_with_its_output_whole_whatever_befalls_the_link(machine, number):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [machine.runtend, "run", "--", "sh", "-c", FLOOD_WHEN_TOLD]
    with subprocess.Popen(command, env=machine.env, cwd=machine.folder, text=True, **pipes) as run:
        next(line for line in run.stderr if line == "begun\n")
        link = link_of(run)
        link.send_signal(number)
        try:
            output, _ = run.communicate("\n", timeout=60)
        finally:
            if number == signal.SIGSTOP:
                link.kill()
    assert (run.returncode, output) == (3, "".join(f"{n}\n" for n in range(1, 3_000_001)))


def test_a_link_that_has_died_is_told_of_once(machine):
    run = machine.start("run", "--", "sh", "-c", "echo begun >&2; read line")
    run.expect("begun")
    link_of(run.process).kill()
    run.expect("the job runs unwatched")
    run.tell("")
    assert (run.finish(), run.stderr.count("unwatched")) == (0, 1)


def test_a_job_starts_before_its_link_is_up_once_the_same_settings_have_passed(machine):
    # Each Python waits here, unless it is the relay.
    gate = machine.folder / "gate"
    gate.mkdir()
    (gate / "sitecustomize.py").write_text("import sys\nif '-m' in sys.orig_argv: open('never').read()")
    os.mkfifo(machine.folder / "never")
    machine.call("run", "--", "true")
    run = machine.start("run", "--", "echo", "started", env={"PYTHONPATH": str(gate)})
    run.expect("started", stream="stdout")
    assert run.stderr.startswith("runtend: watching as")
    run.kill()

    machine.configure("mdoe = 'act'")
    done = machine.call("run", "--", "echo", "started")
    assert (done.returncode, done.stdout) == (2, "")


def test_settings_that_passed_in_one_folder_do_not_pass_in_an_excluded_one(machine):
    (machine.folder / "client").mkdir()
    machine.configure(f"link.exclude = ['{machine.folder}/client']")
    assert "watching as" in bash(machine, "$RUN true").stderr
    assert "watching as" not in bash(machine, "cd client; $RUN true").stderr


def test_a_reader_that_left_while_the_job_was_silent_fails_its_very_next_write(machine):
    job = python("""
        import os, select
        gone = select.poll()
        gone.register(1, 0)
        gone.poll()
        os.write(1, b"result")
    """)
    assert (
        "BrokenPipeError"
        in bash(machine, f"mkfifo go; $RUN sh -c '>go; exec \"$@\"' - {shlex.join(job)} | cat go").stderr
    )


def test_output_that_only_we_had_room_for_does_not_end_as_a_success(machine):
    job = "sh -c 'head -c 100000 /dev/zero; exec >&-; : > written'"
    reader = "(until [ -e written ]; do sleep 0.05; done)"
    assert bash(machine, f"set -o pipefail; $RUN {job} | {reader}").returncode == 141


def test_nor_does_it_if_the_reader_left_before_we_had_to_wait_for_it(machine):
    # We are stopped meanwhile, so the first half waits in the reader's pipe and the second in ours.
    half = "head -c 50000 /dev/zero"
    wait = "until [ -e {} ]; do sleep 0.05; done".format
    meanwhile = f"{half}; exec >&-; : > written; {wait('left')}"
    job = f"{half}; {wait('half')}; kill -STOP $PPID; {meanwhile}; kill -CONT $PPID"
    has_half = python(
        "from runtend.hosts.terminal.relay.outlet import unread_bytes\nwhile unread_bytes(0) < 50000: pass"
    )
    reader = f"({shlex.join(has_half)}; : > half; {wait('written')}; exec <&-; : > left)"
    assert bash(machine, f"set -o pipefail; $RUN sh -c {shlex.quote(job)} | {reader}").returncode == 141


def test_a_job_that_meets_the_broken_pipe_itself_keeps_the_status_that_it_chose(machine):
    job = "sh -c 'head -c 100000 /dev/zero; : > written; seq 500000 || exit 0; exit 1'"
    reader = "(until [ -e written ]; do sleep 0.05; done)"
    assert bash(machine, f"set -o pipefail; $RUN {job} | {reader}").returncode == 0


def test_the_cpu_that_passing_output_on_takes_does_not_count_against_the_job(machine):
    job = "sh -c 'echo begun; read line; ulimit -S -t'"
    run = machine.spawn(["bash", "-c", f"ulimit -S -t 50; exec {machine.runtend} run -- {job}"])
    run.expect("begun", stream="stdout")
    eventually(lambda: psutil.Process(run.process.pid).rlimit(psutil.RLIMIT_CPU)[0] != 50)
    run.tell("")
    assert (run.finish(), run.stdout) == (0, "begun\n50\n")


def test_a_site_module_that_prints_does_not_keep_a_job_from_being_watched(machine):
    (machine.folder / "sitecustomize.py").write_text("print('welcome', flush=True)")
    assert "watching as" in machine.call("run", "--", "true", env={"PYTHONPATH": str(machine.folder)}).stderr


def test_a_parent_that_reads_only_after_the_exit_is_not_kept_waiting(machine):
    job = python("import os; os.write(1, (b'x' * 2099 + b'\\n') * 30)")
    with subprocess.Popen([machine.runtend, "run", "--", *job], env=machine.env, stdout=subprocess.PIPE) as run:
        assert run.wait(60) == 0
        assert len(run.stdout.read()) == 63_000


def test_a_signal_ends_a_job_whose_reader_never_reads(machine):
    with subprocess.Popen([machine.runtend, "run", "--", "yes"], env=machine.env, stdout=subprocess.PIPE) as run:
        run.stdout.read(1)
        run.terminate()
        assert run.wait(60) == -signal.SIGTERM


def test_a_signal_for_the_group_reaches_a_job_that_has_made_a_group_of_its_own(machine):
    run = machine.start("run", "--", "timeout", "900", "sh", "-c", "echo begun; exec sleep 900")
    run.expect("begun", stream="stdout")
    os.killpg(run.process.pid, signal.SIGTERM)
    assert run.process.wait(60) in (143, -signal.SIGTERM)


def test_a_file_that_the_job_has_written_can_be_run_at_once(machine):
    assert bash(machine, "$RUN cat /bin/echo > echo; chmod +x echo; ./echo result").stdout == "result\n"


def test_a_short_job_whose_link_never_comes_up_says_that_it_was_not_watched(machine):
    machine.call("run", "--", "true")  # The next run does not wait for its link.
    site = machine.folder / "site"
    site.mkdir()
    (site / "sitecustomize.py").write_text(HANG_THE_LINK)
    done = machine.call("run", "--", "echo", "hi", env={"PYTHONPATH": str(site)})
    assert (done.returncode, done.stdout) == (0, "hi\n")
    assert "the job ran unwatched" in done.stderr
