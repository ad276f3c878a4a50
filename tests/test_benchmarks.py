import importlib
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.waiting import eventually

ROOT = Path(__file__).parent.parent
COMMANDS = [path for path in sorted(ROOT.glob("benchmarks/**/*.py")) if '__name__ == "__main__"' in path.read_text()]
only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can adopt orphans")

# A stand-in for a benchmark. It stays small even if the guard fails, and all that it starts ends by itself.
STAND_IN = """
import os, subprocess, sys, tempfile, time
from benchmarks.guard import Caps, guarded

def detach(command):
    subprocess.run(["sh", "-c", f"{command} > /dev/null 2>&1 & echo $!"], start_new_session=True, env={})

def benchmark():
    print(tempfile.mkdtemp(), os.getppid(), os.getpid(), flush=True)
    detach("sleep 120")
    for order in sys.stdin:
        if order == "fork\\n":
            for _ in range(30):
                detach("sleep 120")
        elif order == "grow\\n":  # No one of them is over the cap.
            for _ in range(3):
                detach(f"{sys.executable} -c 'import time; held = bytes([1]) * 60_000_000; time.sleep(120)'")
        elif order == "fail\\n":
            raise ValueError("it went wrong")

guarded(benchmark, Caps(memory_mb=150, processes=20))
"""


class StandIn:
    """It runs below a shell, as it does below `make`."""

    def __init__(self):
        command = ["sh", "-c", '"$0" -c "$1"; exit $?', sys.executable, STAND_IN]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.shell = subprocess.Popen(command, cwd=ROOT, text=True, start_new_session=True, **pipes)
        folder, keeper, benchmark = self.shell.stdout.readline().split()
        self.folder = Path(folder)
        self.keeper = psutil.Process(int(keeper))
        self.command = self.keeper.parent()
        self.benchmark = psutil.Process(int(benchmark))
        self.detached = psutil.Process(int(self.shell.stdout.readline()))

    def order(self, word):
        """Returns its exit status and its errors."""
        _, errors = self.shell.communicate(f"{word}\n", timeout=60)
        return self.shell.returncode, errors

    def has_left_nothing(self):
        return not (self.benchmark.is_running() or self.detached.is_running() or self.folder.exists())


@pytest.fixture
def stand_in():
    started = StandIn()
    with started.shell:
        yield started
        for process in (started.detached, started.benchmark):
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.mark.parametrize("path", COMMANDS, ids=lambda path: path.stem)
def test_each_benchmark_still_finds_what_it_imports(path):
    """Nothing else runs them, so a rename would go unnoticed."""
    assert Path(importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)).__file__) == path


@pytest.mark.parametrize("path", [path for path in COMMANDS if path.stem != "no_op"], ids=lambda path: path.stem)
def test_each_benchmark_runs_under_the_guard(path):
    assert "guarded(" in path.read_text()


@only_on_linux
@pytest.mark.parametrize("victim", ["shell", "command", "keeper", "benchmark", "group"])
def test_a_detached_grandchild_ends_whichever_process_above_it_is_killed(stand_in, victim):
    assert stand_in.detached.is_running()
    if victim == "group":
        os.killpg(stand_in.shell.pid, signal.SIGKILL)
    else:
        getattr(stand_in, victim).kill()
    assert eventually(stand_in.has_left_nothing)
    assert stand_in.shell.wait(60) != 0


@only_on_linux
@pytest.mark.parametrize(("order", "status", "said"), [("finish", 0, "at most"), ("fail", 1, "it went wrong")])
def test_a_benchmark_that_ends_passes_its_status_on_and_leaves_nothing(stand_in, order, status, said):
    returned, errors = stand_in.order(order)
    assert returned == status
    assert said in errors
    assert stand_in.has_left_nothing()


@only_on_linux
@pytest.mark.parametrize(("order", "said"), [("fork", "may have 20"), ("grow", "may use 150")])
def test_a_benchmark_is_ended_when_its_processes_together_pass_a_cap(stand_in, order, said):
    print(order, file=stand_in.shell.stdin, flush=True)
    assert stand_in.shell.wait(60) == 1
    assert said in stand_in.shell.stderr.read()
    assert stand_in.has_left_nothing()


# Once the benchmark runs, it starts a child and an orphan. Then all three wait for the command to end.
INHERITED = """
exec 4<&0
read line
(read line <&4; echo child) &
( (read line <&4; echo orphan) & )
echo > ready
read line
echo inherited
"""
AFTER_EXEC = """
from pathlib import Path
from benchmarks.guard import guarded

def benchmark():
    print(flush=True)
    Path({ready!r}).read_text()

guarded(benchmark)
"""


@only_on_linux
def test_what_the_command_inherited_through_exec_is_spared_with_all_that_it_starts(tmp_path):
    os.mkfifo(ready := tmp_path / "ready")
    inherited = f"cd {shlex.quote(str(tmp_path))}{INHERITED}"
    line = 'exec "$0" -c "$1" > >(sh -c "$2")'
    command = ["bash", "-c", line, sys.executable, AFTER_EXEC.format(ready=str(ready)), inherited]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0
    assert sorted(done.stdout.split()) == ["child", "inherited", "orphan"]


@only_on_linux
def test_only_the_named_part_runs_and_an_unknown_one_runs_nothing(monkeypatch, capsys):
    command = importlib.import_module("benchmarks.__main__")
    ran = []
    monkeypatch.setattr(command, "guarded", lambda part: ran.append(part.args))
    monkeypatch.setattr(sys, "argv", ["benchmarks", "scan", "flood"])
    command.main()
    monkeypatch.setattr(sys, "argv", ["benchmarks", "scan", "flod"])
    with pytest.raises(SystemExit):
        command.main()
    assert ran == [(["flood"], False), ("scan",)]
    assert "no part flod" in capsys.readouterr().err
