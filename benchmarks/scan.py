"""What the rules cost, against searching each line for alarming words.

Usage: python -m benchmarks.scan [FOLDER]. It reads every *.log below the folder, or makes up a training log.
"""

import re
import sys
import time
import tracemalloc
from collections.abc import Callable
from itertools import chain
from pathlib import Path

from benchmarks.guard import guarded
from runtend.detect.jobs.decide import decide
from runtend.detect.jobs.fold import apply
from runtend.detect.jobs.state import Watch
from runtend.link.reading.lines import LineReader
from runtend.protocol.events import Output, Started
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

ALARMING = re.compile(r"error|nan|fail|exception|traceback|fatal", re.IGNORECASE)
CHUNK = 200
SETTINGS = Settings()
AWKWARD = ["1", "1.", "1/", "[", "[a] ", " ", "a", "loss", "loss=1 ", "step 1 ", "1%", "error ", "waiting for ", "1:"]


def made_up(count: int) -> list[str]:
    forms = [
        "2026-01-02 03:04:05,678 INFO step {n}/{count} loss={loss:.4f} grad_norm=0.{n} lr=3.0e-04 tokens/s=48211",
        "train:  40%|████      | {n}/{count} [01:10<02:00, 9.31it/s]",
        "2026-01-02 03:04:05,679 INFO loader: opened /data/corpus/part-{n}.parquet with 8192 rows in two groups",
    ]
    return [forms[n % 3].format(n=n, count=count, loss=1 + 9 / (n + 1)) for n in range(count)]


def scan(lines: list[str], times: int = 1) -> None:
    watch = Watch.begin(Started(at=0, watch="w", session="s"))
    starts = list(range(0, len(lines), CHUNK))
    for second, start in enumerate(starts * times):
        apply(watch, Output(at=second, watch="w", source="stdout", lines=lines[start : start + CHUNK]), SETTINGS)
        decide(watch, SETTINGS, "act")


def seconds(work: Callable[[], object]) -> float:
    """Return the least CPU that the work takes in three runs."""

    def once() -> float:
        began = time.process_time()
        work()
        return time.process_time() - began

    return min(once() for _ in range(3))


def peak_memory(lines: list[str], times: int) -> int:
    tracemalloc.start()
    scan(lines, times)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def logs_to_scan() -> list[list[str]]:
    files = []
    if sys.argv[1:]:
        files = sorted(Path(sys.argv[1]).rglob("*.log"))
    if not files:
        return [made_up(30_000)]
    return [LineReader(Redactor()).feed(file.read_bytes() + b"\n") for file in files]


def main() -> None:
    logs = logs_to_scan()
    lines = list(chain.from_iterable(logs))
    search_s = seconds(lambda: [ALARMING.search(line) for line in lines])
    scan_s = seconds(lambda: [scan(log) for log in logs])
    print(f"{len(lines):,} lines: {scan_s / len(lines) * 1e6:.0f} µs each, {scan_s / search_s:.1f} times the search")

    sample = lines[:: len(lines) // 4000 + 1]
    time_ratio = seconds(lambda: scan(sample, 10)) / seconds(lambda: scan(sample))
    memory_ratio = peak_memory(sample, 10) / peak_memory(sample, 1)
    print(f"ten times the log: {time_ratio:.1f} times the time, {memory_ratio:.2f} times the peak memory")

    def awkward_s(piece: str, length: int) -> float:
        return seconds(lambda: scan([f"loss {piece * (length // len(piece))}x"] * 100))

    worst = max(awkward_s(piece, 2000) / awkward_s(piece, 200) for piece in AWKWARD)
    print(f"awkward lines ten times as long: at worst {worst:.1f} times the time")


if __name__ == "__main__":
    guarded(main)
