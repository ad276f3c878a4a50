"""Records cases anew from their scripts: python -m tests.recordings.record NAME..."""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.recordings.cases import RecordedJob, RecordedSession, recorded_cases
from tests.recordings.sandbox import REPOSITORY, sandboxed

START_GAP_S = 3  # A program uses most CPU while it starts, and that would slow down the others.


def record(case: RecordedJob | RecordedSession) -> bytes:
    if isinstance(case, RecordedJob):
        recorder = "tests.recordings.record_job"
        needs_root = bool(case.slurm_job)
    else:
        recorder = "tests.recordings.record_session"
        needs_root = False

    with tempfile.TemporaryDirectory() as scratch:
        command = sandboxed([sys.executable, "-m", recorder, str(case.script)], Path(scratch), as_root=needs_root)
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    return done.stdout


def save(case: RecordedJob | RecordedSession, recording: bytes) -> None:
    for private in (f"{Path.home()}/", str(REPOSITORY)):
        if private.encode() in recording:
            raise RuntimeError(f"its recording names {private}, which belongs to this machine")
    case.recording.write_bytes(recording)


def remake(case: RecordedJob | RecordedSession) -> bool:
    """Record the case, and return whether that worked."""
    try:
        save(case, record(case))
    except RuntimeError as error:
        print(f"{case.name} failed: {error}", flush=True)
        return False
    print(f"{case.name} is recorded", flush=True)
    return True


def main() -> None:
    cases = {case.name: case for case in recorded_cases()}
    parser = argparse.ArgumentParser(prog="python -m tests.recordings.record", description=__doc__)
    parser.add_argument("names", nargs="+", choices=cases, metavar="NAME", help="a script's name, without its suffix")
    names = parser.parse_args().names

    results = []
    with ThreadPoolExecutor(len(names)) as pool:
        for name in names:
            results.append(pool.submit(remake, cases[name]))
            time.sleep(START_GAP_S)
    if not all(result.result() for result in results):
        sys.exit(1)


if __name__ == "__main__":
    main()
