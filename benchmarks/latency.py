"""How soon a fault is reported, and what `runtend run` adds to a job's start, with the local monitor warm."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNTEND = str(Path(sys.executable).with_name("runtend"))
RUNS = 15
FAULT = b"OSError: [Errno 28] No space left on device\n"


def wall_time(*command: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def time_to_reminder(settle_s: float) -> float:
    pipe = subprocess.PIPE
    with subprocess.Popen([RUNTEND, "run", "--", "cat"], stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as run:
        assert run.stdin
        assert run.stderr
        time.sleep(settle_s)
        began = time.perf_counter()
        run.stdin.write(FAULT)
        next(line for line in run.stderr if line.startswith(b"[runtend] reminder"))
        took = time.perf_counter() - began
        run.communicate()
    return took


def report(name: str, times: list[float], baseline: str, baseline_s: float) -> None:
    median = statistics.median(times)
    print(f"{name}: median {median:.3f} s, worst {max(times):.3f} s; {median / baseline_s:.2f} times {baseline}")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith("RUNTEND_")]:
            del os.environ[name]
        os.environ["RUNTEND_HOME"] = home
        try:
            time_to_reminder(0)
            imports = statistics.median(
                wall_time(sys.executable, "-c", "import pydantic.main, typer") for _ in range(RUNS)
            )
            starts = [wall_time(RUNTEND, "run", "--", "true") for _ in range(RUNS)]
            report("runtend run -- true", starts, f"importing pydantic and typer ({imports:.3f} s)", imports)
            # The offsets spread the line over the link's read cycle.
            delays = [time_to_reminder(1.2 + run / 137) for run in range(RUNS)]
            report("bad line to reminder", delays, "the mean wait when polling every 10 s (5 s)", 5)
        finally:
            subprocess.run([RUNTEND, "down"], capture_output=True)


if __name__ == "__main__":
    main()
