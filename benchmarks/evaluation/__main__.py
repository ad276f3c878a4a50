"""Scores the rules on the labelled logs and runs under a folder. docs/evaluation.md has the format and the method."""

import argparse
import gc
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.evaluation.corpus import CorpusError, find_cases
from benchmarks.evaluation.questions import describe, questions
from benchmarks.evaluation.report import report
from benchmarks.evaluation.scoring import Score, score
from benchmarks.guard import guarded

PARTS = {"set aside": True, "tuning": False}


def evaluate(folder: Path, forms: list[str] | None, workers: int | None) -> tuple[list[Score], list[str]]:
    """Each case's score, and what the judge would have been asked."""
    # The collector is set as the command line sets it.
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(workers, initializer=gc.set_threshold, initargs=(100_000,)) as pool,
    ):
        cases = list(find_cases(folder, Path(scratch)))
        logs = [case for case in cases if case.form == "log" and (not forms or "questions" in forms)]
        try:
            scores = list(pool.map(score, [case for case in cases if not forms or case.form in forms]))
            asked = list(zip(logs, pool.map(questions, logs), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
    parts = {name: [q for case, q in asked if case.set_aside == aside] for name, aside in PARTS.items()}
    return scores, [describe(f"The judge, {name}", found) for name, found in parts.items() if found]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.evaluation", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--only", action="append", choices=("log", "session", "run", "questions"), help="may be repeated"
    )
    parser.add_argument("--workers", type=int, metavar="N", help="processes; by default, one for each core")
    asked, began = parser.parse_args(), time.monotonic()
    if asked.workers is not None and asked.workers < 1:
        parser.error("--workers must be at least 1")
    try:
        scores, judged = evaluate(asked.folder.expanduser(), asked.only, asked.workers)
    except CorpusError as error:
        sys.exit(str(error))
    if not (scores or judged):
        sys.exit(f"no case was found under {asked.folder}: each is a folder with a case.json")
    print(*(report(scores) if scores else ()), *judged, sep="\n")
    aside = sum(score.case.set_aside for score in scores)
    print(f"{len(scores)} cases, {aside} of them set aside, in {time.monotonic() - began:.0f} s.", end=" ")
    print("The ranges are 95% intervals.")


if __name__ == "__main__":
    guarded(main)
