"""What sampling a job's processes costs the link, and whether it slows the job."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.guard import guarded
from runtend.link.processes.files.found_files import Past
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch
from runtend.protocol.settings import LinkSettings
from runtend.system.process import ProcessId
from runtend.text.secrets import Redactor

WARM_UP_S = 10
MEASURED_S = 40
WORKER = "import threading, time\nfor _ in range(4): threading.Timer(900, print).start()\ntime.sleep(900)"
JOBS = {
    "10 idle processes of 5 threads": f"for n in $(seq 9); do {sys.executable} -c '{WORKER}' & done; wait",
    "10 processes, one busy": "for n in $(seq 8); do sleep 900 & done; (while :; do :; done) & wait",
    "500 processes, half of them new every 5 s": "for n in $(seq 250); do (while :; do sleep 5; done) & done; wait",
}
WORK = f"{sys.executable} -c 'for n in range(60_000_000): pass'"


@contextmanager
def started(command: str) -> Iterator[tuple[subprocess.Popen, LinkWatch]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(["sh", "-c", command], cwd=folder, stdout=subprocess.DEVNULL, start_new_session=True) as job,
    ):
        watch = LinkWatch(Intake("w", Redactor()), time.time())
        watch.add_processes(Tree(ProcessId.of(job.pid)), LinkSettings(), Past.MAY_BE_OLD)
        try:
            yield job, watch
        finally:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)


def cost(watch: LinkWatch, seconds: float) -> float:
    """Return the share of a core that goes to the sampler."""
    used = 0.0
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(0.1)
        before = time.process_time()
        watch.poll(time.time())
        used += time.process_time() - before
    return used / seconds


def work_time(*, sampled: bool) -> float:
    with started(WORK) as (job, watch):
        began = time.perf_counter()
        while job.poll() is None:
            time.sleep(0.01)
            if sampled:
                watch.poll(time.time())
        return time.perf_counter() - began


def main() -> None:
    for name, command in JOBS.items():
        with started(command) as (_, watch):
            cost(watch, WARM_UP_S)
            print(f"sampling {name}: {cost(watch, MEASURED_S):.2%} of a core")
    ratios = [work_time(sampled=True) / work_time(sampled=False) for _ in range(7)]
    print(f"a busy job, sampled against not: {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    guarded(main)
