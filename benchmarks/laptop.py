"""What runtend costs one person: memory and CPU beside three calm jobs, and the start of a job and of a sidecar."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from runtend.link.connection.local import LocalMonitor
from runtend.system.home import Home
from tests.support.machine import Machine, python
from tests.support.release import Installed

SETTLE_S = 20
MEASURED_S = 60
RUNS = 15
CALM_JOB = """
import itertools, time
for step in itertools.count():
    print(f"step {step} loss {2 / (step + 1):.4f}")
    time.sleep(10)
"""
FAULT = "OSError: [Errno 28] No space left on device"


@contextmanager
def warm_machine(build: Installed) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory() as folder, build.machine(Path(folder)) as machine:
        machine.call("doctor")
        yield machine


def read_until(process: subprocess.Popen, opening: str) -> str:
    """Return the next line of standard error that begins so."""
    return next(line for line in process.stderr if line.startswith(opening))


def cpu_s(processes: list[psutil.Process]) -> float:
    """Return the CPU used so far.

    Clock ticks are too coarse for a process that mostly sleeps, and the scheduler's count lacks the threads that have
    ended. So the larger of the two is taken.
    """
    by_ticks_s = 0.0
    by_scheduler_ns = 0
    for process in processes:
        times = process.cpu_times()
        by_ticks_s += times.user + times.system
        for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat"):
            by_scheduler_ns += int(path.read_text().split()[0])
    return max(by_scheduler_ns / 1e9, by_ticks_s)


def _without_the_jobs(runs: list[psutil.Process]) -> list[psutil.Process]:
    """Return the processes that `run` adds to the calm jobs."""
    jobs_arguments = python(CALM_JOB)[1:]
    ours = []
    for run in runs:
        ours += [process for process in (run, *run.children()) if process.cmdline()[1:] != jobs_arguments]
    return ours


def calm_jobs(build: Installed) -> dict[str, float]:
    with warm_machine(build) as machine:
        runs = [psutil.Process(machine.start("run", "--", *python(CALM_JOB)).process.pid) for _ in range(3)]
        time.sleep(SETTLE_S)
        links = _without_the_jobs(runs)
        root = LocalMonitor(Home(machine.home)).running().process.find()
        monitor = [root, *root.children(recursive=True)]
        before = cpu_s([*monitor, *links])
        time.sleep(MEASURED_S)
        return {
            "monitor_mb": sum(process.memory_full_info().pss for process in monitor) / 1e6,
            "link_mb": sum(process.memory_full_info().pss for process in links) / len(runs) / 1e6,
            "calm_percent": (cpu_s([*monitor, *links]) - before) / MEASURED_S * 100,
        }


def _wall_s(machine: Machine, *command: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, env=machine.env, check=True, capture_output=True)
    return time.perf_counter() - began


def _until_the_job_s(machine: Machine) -> float:
    began = time.time()
    command = [machine.runtend, "run", "--", "date", "+%s.%N"]
    job = subprocess.run(command, env=machine.env, check=True, capture_output=True)
    return float(job.stdout) - began


def starts(build: Installed) -> dict[str, float]:
    with warm_machine(build) as machine:
        until_the_job = []
        whole_runs = []
        bare_pythons = []
        for _ in range(RUNS):
            until_the_job.append(_until_the_job_s(machine))
            whole_runs.append(_wall_s(machine, build.runtend, "run", "--", "true"))
            bare_pythons.append(_wall_s(machine, build.python, "-c", "pass"))
        start_s = statistics.median(until_the_job)
        return {
            "start_s": start_s,
            "start_times": start_s / statistics.median(bare_pythons),
            "run_s": statistics.median(whole_runs),
            "sidecar_s": statistics.median(_sidecar_cpu_s(build, machine) for _ in range(5)),
            # The offsets spread the line over the link's cycles.
            "idle_delay_s": statistics.median(_delay_s(machine, 1.2 + run / 37) for run in range(5)),
        }


def _sidecar_cpu_s(build: Installed, machine: Machine) -> float:
    """Return the CPU that a sidecar has used by the time that it has listed its tools."""
    options = ["--host=claude-code", f"--home={machine.home}", f"--while-exists={machine.folder}"]
    sidecar = machine.spawn([build.python, "-P", "-m", "runtend.hosts.sidecar", *options])
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    sidecar.tell(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}))
    sidecar.expect("serverInfo", stream="stdout")
    sidecar.tell(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
    sidecar.tell(json.dumps({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}))
    sidecar.expect("inputSchema", stream="stdout")
    used_s = cpu_s([psutil.Process(sidecar.process.pid)])
    sidecar.kill()
    return used_s


def _delay_s(machine: Machine, settle_s: float) -> float:
    """Return the time from a job's bad line to its reminder."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([machine.runtend, "run", "--", "cat"], env=machine.env, text=True, **pipes) as run:
        time.sleep(settle_s)
        began = time.perf_counter()
        print(FAULT, file=run.stdin, flush=True)
        read_until(run, "[runtend] reminder")
        took_s = time.perf_counter() - began
        run.communicate()
    return took_s
