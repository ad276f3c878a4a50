"""Reads a copy for its verdict and its cause, and keeps it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from runtend.detect.hidden_failure import make_went_on
from runtend.link.bridge.protocol import CallEnded
from runtend.link.filtered.excerpts import excerpts_of
from runtend.link.filtered.slot import Copy
from runtend.link.kept.keeper import Keeper
from runtend.link.processes.taps import FULL_BYTES
from runtend.link.reading.lines import LineReader
from runtend.text.output.cause import Cause, CauseFinder
from runtend.text.secrets import Redactor


class CheckResult(NamedTuple):
    passed: bool
    cause: Cause  # It is masked.


def results_of(call: CallEnded, copies: Sequence[Copy], redactor: Redactor) -> list[CheckResult]:
    # Where the end is missing, a test that failed may have passed on a second try.
    results = [_result_of(call, copy, redactor) for copy in copies if not _lacks_its_end(copy)]
    return [result for result in results if result is not None]


def _result_of(call: CallEnded, copy: Copy, redactor: Redactor) -> CheckResult | None:
    """Return None if the output has no verdict, or none that can be relied on."""
    excerpts = excerpts_of(copy.file.read(FULL_BYTES))
    reader = LineReader(redactor)
    finder = CauseFinder()
    lines: list[str] = []
    for excerpt in excerpts:
        if lines:
            reader.skip()
            finder.skip()
        read = reader.feed(excerpt)
        if excerpt is excerpts[-1]:
            read += reader.finish()
        for line in read:
            finder.add(line)
        lines += read

    if finder.passed is None:
        return None
    if finder.passed and len(excerpts) > 1:  # A suite may have failed in a part that was not read.
        return None
    output = "\n".join([*lines, call.shown])  # Standard error may have gone past the filter.
    if not finder.passed and make_went_on(call.command, output):
        return None
    return CheckResult(finder.passed, finder.cause())


def keep_copies(copies: Sequence[Copy], keeper: Keeper) -> None:
    source = keeper.source()
    for copy in copies:
        copy.file.seek(0)
        source.write(copy.file.read(FULL_BYTES))
        if _lacks_its_end(copy):
            source.lose(0)


def _lacks_its_end(copy: Copy) -> bool:
    return copy.is_cut or os.fstat(copy.file.fileno()).st_size > FULL_BYTES
