"""What keeping a flood costs the job and the disk, and how fast `runtend logs --grep` searches what was kept."""

import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import BinaryIO, NamedTuple

from benchmarks.guard import guarded
from runtend.link.kept.masking import Masker
from runtend.link.kept.segments import SegmentReader, segments_in
from runtend.link.kept.share import Share
from runtend.link.kept.store import SHARES, KeptStore
from runtend.protocol.settings import KeepSettings
from runtend.system.home import Home
from runtend.text.secrets import Redactor
from tests.support.machine import Machine

LINES = 10_000_000  # Of 100 bytes.
LINE = "step {0:9} | loaded shard {1:4} " + "." * 64
FAULT = "OSError: [Errno 28] No space left on device"
PATTERN = "(?i)error|traceback"
PRINTS = f"""
for step in range({LINES}):
    print({LINE!r}.format(step, step % 977))
    if step == {LINES // 2}:
        print({FAULT!r})
"""
# This one does no work of its own, so whatever we do shows most.
WRITES = f"""
import sys
block = "".join({LINE!r}.format(step, step % 977) + "\\n" for step in range(10_000))
for number in range({LINES // 10_000}):
    sys.stdout.write(block)
    if number == {LINES // 20_000}:
        print({FAULT!r})
"""
TIMED = """
import sys, time
began = time.monotonic()
{job}
sys.stdout.flush()
print(f"took {{time.monotonic() - began}}", file=sys.stderr)
"""


class Run(NamedTuple):
    watch: str
    job_s: float  # By the job's own clock.
    seconds: float  # Of the whole command, with what it writes after the job's end.


def run(machine: Machine, job: str, *, keeps: bool, to: BinaryIO | int = subprocess.DEVNULL) -> Run:
    began = time.monotonic()
    done = machine.call(
        *["run", "--", sys.executable, "-c", TIMED.format(job=job)],
        env={"RUNTEND_KEEP__ENABLED": str(keeps)},
        capture_output=False,
        stdout=to,
        stderr=subprocess.PIPE,
        timeout=600,
    )
    seconds = time.monotonic() - began
    job_s = float(re.search(r"took ([\d.]+)", done.stderr)[1])
    return Run(re.search(r"w-\w{8}", done.stderr)[0], job_s, seconds)


def text_bytes(store: KeptStore, watch: str) -> int:
    return sum(len(SegmentReader(segment).read()) for segment in segments_in(store.folder_of(watch)))


def compared(on: list[float], off: list[float]) -> str:
    ratios = sorted(with_it / without for with_it, without in zip(on, off, strict=True))
    spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
    return f"{statistics.median(ratios):.2f} times as long ({spread}; {statistics.median(off):.1f} s without)"


def measure_flood(machine: Machine, store: KeptStore, name: str, job: str, rounds: int) -> str:
    """Return the id of the last run that was kept."""
    off = []
    on = []
    for _ in range(rounds):
        off.append(run(machine, job, keeps=False))
        on.append(run(machine, job, keeps=True))
    print(f"{name} takes {compared([one.job_s for one in on], [one.job_s for one in off])}")
    print(f"  the whole command takes {compared([one.seconds for one in on], [one.seconds for one in off])}")

    kept = on[-1]
    (size,) = [usage.size for usage in store.usage() if usage.folder.name == kept.watch]
    has_fault = FAULT in machine.call("logs", kept.watch, "--grep", PATTERN).stdout
    print(
        f"  it kept {text_bytes(store, kept.watch) / 1e6:.0f} MB of the 1,000 MB, in {size / 1e6:.1f} MB on disk, "
        f"where a job may have {KeepSettings().max_bytes / SHARES / 1e6:.0f} MB; "
        f"the fault in its middle was kept: {has_fault}"
    )
    return kept.watch


def keep_it_all(store: KeptStore, watch: str) -> None:
    """Replace a flood's kept text by the whole gigabyte, as if it had come slowly enough."""
    folder = store.folder_of(watch)
    for segment in segments_in(folder):
        segment.path.unlink()
    share = Share(folder, KeepSettings().max_bytes // SHARES, lambda _: [])
    masker = Masker(Redactor())
    for first in range(0, LINES, 10_000):
        lines = [LINE.format(step, step % 977) for step in range(first, first + 10_000)]
        share.write(masker.feed("\n".join([*lines, ""]).encode()))
    share.close()


def measure_search(machine: Machine, name: str, watch: str, size: int) -> None:
    began = time.monotonic()
    cpu_before = childrens_cpu_s()
    machine.call("logs", watch, "--grep", PATTERN, check=True)
    seconds = time.monotonic() - began
    cpu_s = childrens_cpu_s() - cpu_before
    megabytes = size / 1e6
    print(
        f"`logs --grep` on {name}: {megabytes:.0f} MB in {seconds:.2f} s, or {megabytes / seconds:.0f} MB/s "
        f"({megabytes / cpu_s:.0f} MB/s by processor time)"
    )


def childrens_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Machine(Path(folder)) as machine:
        machine.call("doctor")
        store = KeptStore(Home(machine.home))
        measure_flood(machine, store, "A job that only writes 1 GB", WRITES, rounds=15)
        watch = measure_flood(machine, store, "A Python job that prints 1 GB", PRINTS, rounds=3)
        measure_search(machine, "what was kept of that", watch, text_bytes(store, watch))
        keep_it_all(store, watch)
        measure_search(machine, "a gigabyte that was kept whole", watch, text_bytes(store, watch))

        log = machine.folder / "out.log"
        with log.open("wb") as file:
            watch = run(machine, WRITES, keeps=True, to=file).watch
        measure_search(machine, "a log file, in place", watch, log.stat().st_size)


if __name__ == "__main__":
    guarded(main)
