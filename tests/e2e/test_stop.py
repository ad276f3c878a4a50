"""`runtend stop`, for the jobs of a terminal."""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from runtend.link.records.jobs import job_records
from runtend.system.home import Home
from tests.e2e.test_containers import ID, Engine
from tests.support.machine import Machine, python
from tests.support.waiting import eventually

pytestmark = pytest.mark.xdist_group("stop")
PYTHON = shlex.quote(sys.executable)
SLEEPER = f"{PYTHON} -uc 'import os, time; print(os.getpid()); time.sleep(600)'"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        machine.status()
        yield machine


def record_of(machine, watch, condition=lambda _: True):
    def found():
        record = job_records(Home(machine.home)).get(watch)
        return record and condition(record) and record

    return eventually(found)


def is_running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def printed_pids(running, count):
    return [int(pid) for pid in running.expect("\n", count, stream="stdout").split()]


def test_a_run_is_stopped_with_its_orphans_and_that_is_no_failure(machine):
    run = machine.start("run", "--", "sh", "-c", f"({SLEEPER} &); {SLEEPER}; true")
    pids = printed_pids(run, 2)
    record_of(machine, run.watch, lambda record: len(record.offspring) == 2)

    done = machine.call("stop", run.watch[:8])
    assert [f"pid {pid} " in done.stdout for pid in pids] == [True, True]
    assert not any(map(is_running, pids))
    run.expect("was stopped by a person")
    watch = machine.watch_when(run.watch, lambda status: status["outcome"])
    assert (watch["outcome"], watch["unnoticed"], watch["messages"]) == ("interrupted", False, [])
    assert "has already ended" in machine.call("stop", run.watch).stderr


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize("options", [[], ["--allow-stop"]], ids=["by its tree", "by its mark"])
def test_a_daemon_that_the_job_was_the_first_to_need_lives_on(machine, tmp_path, options):
    tmux = ["tmux", "-f", "/dev/null", "-L", f"runtend-{os.getpid()}-{len(options)}"]
    (tmp_path / "java").symlink_to(os.path.realpath(sys.executable))
    job = f"""
        import os, subprocess, time
        subprocess.run({tmux} + ["new", "-dPF", "#{{pane_pid}}", "sleep 600"])
        gradle = ["{tmp_path}/java", "-c", "import time; time.sleep(600)", "org.gradle.launcher.daemon.GradleDaemon"]
        print(subprocess.Popen(gradle, start_new_session=True).pid)
        print(subprocess.Popen(["sleep", "600"], start_new_session=True).pid)
        time.sleep(600)
    """
    run = machine.start("run", *options, "--", *python(job))
    pane, gradle, own = printed_pids(run, 3)
    try:
        record_of(machine, run.watch, lambda record: gradle in [process.pid for process in record.offspring])
        _, spared = machine.call("stop", run.watch).stdout.splitlines()
        assert [is_running(pid) for pid in (pane, gradle, own)] == [True, True, False]
        assert f"pid {gradle} " in spared
    finally:
        subprocess.run([*tmux, "kill-server"])
        psutil.Process(gradle).kill()


def test_a_job_that_ignores_sigterm_is_killed_with_no_monitor_to_ask(tmp_path):
    deaf = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print('deaf'); time.sleep(600)"
    with Machine(tmp_path) as machine, machine.refused():
        run = machine.start("run", "--", *python(deaf))
        run.expect("deaf", stream="stdout")
        pid = record_of(machine, run.watch).root.pid
        assert machine.call("stop", run.watch).stdout.startswith(f"Ended pid {pid} ")
        assert not is_running(pid)


def test_the_next_stage_of_a_watched_processs_pipeline_lives_on(machine):
    shell = machine.spawn(["bash", "-mc", f"{SLEEPER} | {{ head -1; exec {SLEEPER}; }}; true"])
    watched, neighbour = printed_pids(shell, 2)
    watches = [machine.start("watch", "--pid", str(watched)).watch for _ in range(2)]
    for watch in watches:
        machine.watch_when(watch, lambda status: status["sample"])

    assert machine.call("stop", watches[0]).returncode == 0
    assert [is_running(pid) for pid in (watched, neighbour, shell.process.pid)] == [False, True, True]
    for watch in watches:
        assert machine.watch_when(watch, lambda status: status["outcome"])["messages"] == []


def test_a_process_that_has_been_given_the_jobs_id_is_left_alone(machine):
    (pid,) = printed_pids(machine.spawn(["sh", "-c", f"exec {SLEEPER}"]), 1)
    record = record_of(machine, machine.start("watch", "--pid", str(pid)).watch)
    earlier = replace(record.root, started=record.root.started - 5.25)
    job_records(Home(machine.home)).put(record.model_copy(update={"id": "w-0earlier", "root": earlier}))

    assert "has already ended" in machine.call("stop", "w-0earlier").stderr
    assert is_running(pid)


def test_a_persons_shell_is_not_stopped(machine):
    terminal = machine.spawn(python("import pty; pty.spawn(['bash', '--norc', '-i'])"))
    (shell,) = eventually(lambda: [c for c in psutil.Process(terminal.process.pid).children() if c.name() == "bash"])
    for pid in (shell.pid, terminal.process.pid):
        watch = machine.start("watch", "--pid", str(pid)).watch
        record_of(machine, watch)
        assert "it is an interactive shell" in machine.call("stop", watch).stderr
    assert is_running(shell.pid)


def test_a_container_is_stopped_by_its_engine_and_by_its_id(machine, tmp_path):
    engine = Engine(tmp_path)
    watch = machine.start("watch", "--container", "trainer", env=engine.env).watch
    record_of(machine, watch)
    assert machine.call("stop", watch, env=engine.env).stdout == "Ended container trainer.\n"
    assert (tmp_path / "stopped").read_text() == ID

    engine.shows("exited", ExitCode=1)
    status = machine.watch_when(watch, lambda status: status["outcome"])
    assert (status["outcome"], status["messages"]) == ("interrupted", [])


def test_what_cannot_be_stopped_is_explained(machine, tmp_path):
    (tmp_path / "job.log").write_text("step 1\n")
    watch = machine.start("watch", "--log", str(tmp_path / "job.log")).watch
    session = machine.watch_when(watch, bool)["session"]
    for name, words in [(watch, "runtend unwatch"), (session, "is a session"), ("w-nothing", "nothing called")]:
        done = machine.call("stop", name)
        assert (done.returncode, words in done.stderr) == (1, True)


def test_another_machines_job_is_not_stopped_by_the_pid_that_the_monitor_gives(machine):
    (pid,) = printed_pids(machine.spawn(["sh", "-c", f"exec {SLEEPER}"]), 1)
    elsewhere = f"""
        import socket, sys
        socket.gethostname = lambda: "gpu-7"
        from runtend.cli import main
        sys.argv = ["runtend", "watch", "--pid", "{pid}"]
        main()
    """
    monitor = machine.local.running()
    env = {"RUNTEND_HOME": str(machine.folder / "gpu-7"), "RUNTEND_URL": monitor.url, "RUNTEND_TOKEN": monitor.token}
    watch = machine.spawn(python(elsewhere), env).watch
    machine.watch_when(watch, bool)
    assert "the job runs on gpu-7" in machine.call("stop", watch).stderr
    assert is_running(pid)
