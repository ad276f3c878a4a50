"""A job that prints 1 GB and then a fault, under `runtend run` and through `cat`."""

import shlex
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from tests.support.machine import RUNTEND, Machine

FAULT = "OSError: [Errno 28] No space left on device"
JOB = f"""
import sys, time
began = time.time()
for step in range(10_000_000):
    print(f"step {{step:9}} | loaded shard {{step % 977:4}} {"." * 64}")
print({FAULT!r}, flush=True)
print("took", began, time.time(), file=sys.stderr, flush=True)
sys.stdin.read()
"""


def read_until(process: subprocess.Popen, opening: str) -> str:
    return next(line for line in process.stderr if line.startswith(opening))


def start(machine: Machine, command: list[str], **environ: str) -> subprocess.Popen:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=machine.env | environ, text=True, **pipes)


def through_cat(machine: Machine, **environ: str) -> float:
    with start(machine, ["sh", "-c", f"{shlex.join([sys.executable, '-c', JOB])} | cat"], **environ) as job:
        began, ended = map(float, read_until(job, "took").split()[1:])
    return ended - began


def watched(machine: Machine, **environ: str) -> tuple[float, float, float, float]:
    """The job's time, the link's megabytes, and the delays of its reminder and of a neighbour's during the flood."""
    neighbour_s = []

    def fail_next_door() -> None:
        began = time.time()
        print(FAULT, file=neighbour.stdin, flush=True)
        read_until(neighbour, "[runtend] reminder")
        neighbour_s.append(time.time() - began)

    with (
        start(machine, [RUNTEND, "run", "--", "cat"]) as neighbour,
        start(machine, [RUNTEND, "run", "--", sys.executable, "-c", JOB], **environ) as job,
    ):
        (timer := threading.Timer(4, fail_next_door)).start()
        began, ended = map(float, read_until(job, "took").split()[1:])
        read_until(job, "[runtend] reminder")
        delay_s = time.time() - ended
        peak = Path(f"/proc/{job.pid}/status").read_text().split("VmHWM:")[1].split()[0] if psutil.LINUX else 0
        timer.join()
        for process in (job, neighbour):
            process.communicate()
    return ended - began, int(peak) / 1000, delay_s, neighbour_s[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder)) as machine:
        machine.call("doctor")
        buffered_s, unbuffered_s = through_cat(machine), through_cat(machine, PYTHONUNBUFFERED="1")
        print(f"1 GB through cat: {buffered_s:.1f} s, or {unbuffered_s:.1f} s with Python unbuffered")
        for name, environ in {"unbuffered, as by default": {}, "left buffered": {"PYTHONUNBUFFERED": ""}}.items():
            job_s, megabytes, delay_s, neighbour_s = watched(machine, **environ)
            ratios = f"{job_s / buffered_s:.2f} times the first, {job_s / unbuffered_s:.2f} times the second"
            print(f"watched and {name}: {job_s:.1f} s, {ratios}; link {megabytes:.0f} MB")
            print(f"  its fault reported in {delay_s:.2f} s, a neighbour's in {neighbour_s:.2f} s")


if __name__ == "__main__":
    main()
