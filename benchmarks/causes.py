"""Scores the cause of a failure: how often it holds the error at a log's labelled onset.

docs/evaluation.md has the method.
"""

import argparse
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.evaluation.__main__ import load_cases
from benchmarks.evaluation.cases import LogCase
from benchmarks.guard import guarded
from runtend.cli.replay.log import LogReplay
from runtend.detect.jobs.telling.cause import cause_text
from runtend.link.reading.intake import Intake
from runtend.link.reading.lines import clean
from runtend.link.reading.packed import unpacked
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

FAILED_KINDS = ("fatal_error", "oom", "disk_full")  # In the other kinds, the job is unwell and has not failed.
PASSAGE_LINES = 10  # On each side of the onset.
COMPARED_CHARS = 40  # Of a line's start or of its end, since a long line loses its middle.

_LAUNCHER = re.compile(r"^\[\w+\]: ?")
_EXCEPTION = re.compile(r"[\w.]+: |[\w.]*(?:Error|Exception|Interrupt)$")


@dataclass(frozen=True)
class Result:
    case: LogCase
    wanted: str
    cause: str
    passage: str  # The lines around the onset.

    @property
    def has_failed(self) -> bool:
        return self.case.label.get("kind") in FAILED_KINDS

    @property
    def is_held(self) -> bool:
        return holds(self.cause, self.wanted)

    @property
    def headline(self) -> str:
        return self.cause.partition("\n")[0]

    @property
    def is_of_the_onset(self) -> bool:
        """An onset is often a line that only announces the error, such as a usage text or `BUILD FAILURE`."""
        return self.is_held or holds(self.passage, self.headline)


def onset_error(log: bytes, onset: int) -> str:
    """Return the line at the onset, or the exception if a Python traceback begins there."""
    lines = _lines(log[onset:])
    if not lines:
        return ""
    if "Traceback (most recent call last)" not in lines[0]:
        return lines[0]
    return next((line for line in lines if _EXCEPTION.match(line)), lines[0])


def passage_at(log: bytes, onset: int) -> str:
    """Return the lines around the onset. Indented ones, such as a stack's, do not count towards its length."""
    before = _unindented(log[:onset])[-PASSAGE_LINES:]
    after = _unindented(log[onset:])[:PASSAGE_LINES]
    return "\n".join([*before, *after])


def _unindented(log: bytes) -> list[str]:
    """Return each line that is not indented, with the indented ones that follow it."""
    return re.split(r"\n(?=\S)", "\n".join(_lines(log)))


def _lines(log: bytes) -> list[str]:
    lines = [_LAUNCHER.sub("", clean(line.decode(errors="replace"))) for line in log.splitlines()]
    return [line for line in lines if line.strip()]


def holds(text: str, line: str) -> bool:
    text = " ".join(text.split())
    line = " ".join(line.split())
    return bool(line) and (line[:COMPARED_CHARS] in text or line[-COMPARED_CHARS:] in text)


def score(case: LogCase) -> Result:
    """Replay the log as a job that ends with exit status 1."""
    spec = case.spec()
    replay = LogReplay(spec, Intake(spec.watch, Redactor()), Settings())
    with case.file.open("rb") as file:
        list(replay.run(unpacked(file), exit_code=1))
    log = case.file.read_bytes()
    onset = case.label["onset_byte"]
    return Result(case, onset_error(log, onset), cause_text(replay.watch) or "", passage_at(log, onset))


def report(results: list[Result]) -> list[str]:
    lines = []
    for result in results:
        if result.has_failed and not result.is_held and not result.case.set_aside:
            lines += [result.case.name, f"  onset: {result.wanted.strip()[:150]}", f"  cause: {result.headline[:150]}"]

    lines.append(f"{'':28}{'holds the line':>16}{'or begins near it':>20}")
    failed = [result for result in results if result.has_failed]
    for logs, chosen in (("failed", failed), ("all unhealthy", results)):
        lines.append(_row(f"{logs}, tuning part", [result for result in chosen if not result.case.set_aside]))
        lines.append(_row(f"{logs}, set aside", [result for result in chosen if result.case.set_aside]))
    return lines


def _row(title: str, results: list[Result]) -> str:
    held = sum(result.is_held for result in results)
    near = sum(result.is_of_the_onset for result in results)
    return f"{title:28}{f'{held}/{len(results)}':>16}{f'{near}/{len(results)}':>20}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.causes", description=__doc__)
    parser.add_argument("folder", type=Path, help="a corpus of labelled logs")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        cases = load_cases(folder, Path(scratch))
        results = [score(case) for case in cases if isinstance(case, LogCase) and case.faulty]
    print("\n".join(report(results)))


if __name__ == "__main__":
    guarded(main)
