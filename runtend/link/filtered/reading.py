"""Reads a copy for its verdict and its cause, and keeps it."""

import os
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

from runtend.link.kept.keeper import Keeper
from runtend.link.processes.taps import FULL_BYTES
from runtend.link.reading.lines import LineReader
from runtend.text.output.cause import Cause, CauseFinder
from runtend.text.secrets import Redactor

END_BYTES = 512 * 1024  # The agent is waiting, so only this much of each end is read for the cause.


class CheckResult(NamedTuple):
    passed: bool
    cause: Cause  # It is masked.


def results_of(copies: Sequence[BinaryIO], redactor: Redactor) -> list[CheckResult]:
    results = [_result_of(copy, redactor) for copy in copies]
    return [result for result in results if result is not None]


def _result_of(copy: BinaryIO, redactor: Redactor) -> CheckResult | None:
    """Return None if the output has no verdict, or none that can be relied on."""
    size = os.fstat(copy.fileno()).st_size
    if size >= FULL_BYTES:  # Its end may be missing, and a test that failed may have passed on a second try.
        return None

    reader = LineReader(redactor)
    lines = reader.feed(copy.read(END_BYTES))
    is_whole = size <= 2 * END_BYTES
    if not is_whole:
        copy.seek(size - END_BYTES)
        reader.skip()
    lines += reader.feed(copy.read(END_BYTES)) + reader.finish()

    finder = CauseFinder()
    for line in lines:
        finder.add(line)
    if finder.passed is None or (finder.passed and not is_whole):  # A suite may have failed in between.
        return None
    return CheckResult(finder.passed, finder.cause())


def keep_copies(copies: Sequence[BinaryIO], keeper: Keeper) -> None:
    source = keeper.source()
    for copy in copies:
        copy.seek(0)
        source.write(copy.read(FULL_BYTES))
        if copy.tell() >= FULL_BYTES:
            source.lose(0)
