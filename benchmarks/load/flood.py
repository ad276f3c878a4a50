"""What `runtend run` costs a job that floods its output."""

import shlex
import subprocess
import sys
import time

from benchmarks.laptop import FAULT, read_until, warm_machine
from tests.support.machine import Machine
from tests.support.release import Installed

JOB = f"""
import sys, time
began = time.time()
for step in range(10_000_000):
    print(f"step {{step:9}} | loaded shard {{step % 977:4}} {"." * 64}")
print({FAULT!r})
print("took", began, time.time(), file=sys.stderr, flush=True)
sys.stdin.read()
"""


def when_it_ran(job: subprocess.Popen) -> tuple[float, float]:
    """Return when the flood began and when it ended, by the job's own word."""
    _, began, ended = read_until(job, "took").split()
    return float(began), float(ended)


def start(machine: Machine, command: list[str]) -> subprocess.Popen:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=machine.env, text=True, **pipes)


def through_cat(machine: Machine) -> float:
    with start(machine, ["sh", "-c", f"{shlex.join([sys.executable, '-c', JOB])} | cat"]) as job:
        began, ended = when_it_ran(job)
    return ended - began


def copying(build: Installed) -> dict[str, float]:
    """Time a job that only copies 500 MB of lines, from inside, against the same job under `env`."""
    with warm_machine(build) as machine:
        (machine.folder / "lines").write_text(f"loaded a shard {'.' * 84}\n" * 5_000_000)

        def seconds(starter: str, to: str) -> float:
            job = "sh -c 'date +%s.%N > times; cat lines; date +%s.%N >> times'"
            subprocess.run(["sh", "-c", f"{starter} {job} {to} 2> errors"], env=machine.env, cwd=machine.folder)
            began, ended = map(float, (machine.folder / "times").read_text().split())
            (machine.folder / "out.log").unlink(missing_ok=True)
            return ended - began

        def fastest(starter: str, to: str) -> float:
            # Filling the page cache takes up to three times as long on some runs, whoever does it.
            return min(seconds(starter, to) for _ in range(5))

        def times(to: str) -> float:
            return fastest(f"{build.runtend} run --", to) / fastest("env", to)

        return {"file_times": times("> out.log"), "pipe_times": times("| cat > /dev/null")}


def measure(build: Installed) -> dict[str, float]:
    with warm_machine(build) as machine:
        before_s = through_cat(machine)
        with start(machine, [build.runtend, "run", "--", sys.executable, "-c", JOB]) as job:
            began, ended = when_it_ran(job)
            read_until(job, "[runtend] reminder")
            delay_s = time.time() - ended
            job.communicate()
        plain_s = (before_s + through_cat(machine)) / 2
        return {"flood_times": (ended - began) / plain_s, "flood_delay_s": delay_s}
