"""Whether a command's tests and builds failed, by their own summaries, where there is no exit status to go by."""

import re
from dataclasses import dataclass, field

from runtend.text.output.cause.clues import ClueRole, Clues
from runtend.text.output.verdicts import BUILDS, SUMMARIES, TEST_RUNNERS

KEPT_FAILURES = 8
SAME_SUITE_TESTS = 3  # Two runs of just as many tests, and of at least this many, may be one suite run twice.
NESTING_RUNNER = "pytest"  # It alone says where a run begins, and so which runs are inside another.
_COUNT = re.compile(r"\b(\d{1,9}) (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|examples?|runs)\b")
_SECONDS = re.compile(r" in (\d{1,9}(?:\.\d{1,9})?)s\b")


@dataclass(slots=True)
class FailedRun:
    runner: str  # It is empty for a compiler that prints no summary.
    summary: str
    depth: int  # How many runs were open around it.
    line: int
    tried_again: bool = False
    in_doubt: bool = False  # A run that passed may have repeated it, or may have expected it to fail.


@dataclass
class Runs:
    failures: list[FailedRun] = field(default_factory=list)
    any_passed: bool = False
    depth: int = 0  # A test may run a suite or a build of its own, and expect it to fail.
    stands_alone: bool = False  # The pytest run that is ending is known not to have printed the earlier failures.

    @property
    def passed(self) -> bool | None:
        if any(not run.in_doubt for run in self.failures):
            return False
        if self.any_passed and not self.failures:
            return True
        return None

    @property
    def verdict(self) -> str:
        """The summary of the first run that failed. That of tests says more than that of the build which ran them."""
        summaries = [run for run in self.failures if run.runner]
        of_tests = [run for run in summaries if run.runner in TEST_RUNNERS]
        return next((run.summary for run in of_tests or summaries), "")

    def note_bounds(self, clues: Clues) -> None:
        """Take in what a line says of where a run begins and ends, and of whether it repeats another."""
        if ClueRole.RUN_BEGINS in clues:
            self.depth += 1
        elif ClueRole.RUN_ENDS in clues:
            self.depth = max(self.depth - 1, 0)
            self.stands_alone = True
        elif ClueRole.RUN_CAPTURES in clues:
            self.stands_alone = True
        elif ClueRole.RUN_AGAIN in clues:
            for run in self.failures:
                run.tried_again = True

    def fail(self, runner: str, summary: str, line: int) -> None:
        self.stands_alone = False
        if self._goes_on_in(runner, line):
            self.failures.pop()  # Jest counts its files, and then its tests.
        if len(self.failures) < KEPT_FAILURES:
            self.failures.append(FailedRun(runner, summary, self.depth, line))

    def fail_to_compile(self, line: int) -> None:
        if not self.failures:
            self.failures.append(FailedRun("", "", self.depth, line))

    def succeed(self, runner: str, summary: str, line: int) -> bool:
        """Take in the summary of a run that passed, and return whether nothing that came before it has failed."""
        may_hold_others = runner == NESTING_RUNNER and not self.stands_alone
        self.stands_alone = False
        self.any_passed = True
        in_parts = SUMMARIES[runner].in_parts
        if in_parts or runner in BUILDS:  # These would have said so, had a compiler's error mattered.
            self.failures = [run for run in self.failures if run.runner]
        if in_parts or self._goes_on_in(runner, line):
            return False

        for run in list(self.failures):
            if run.depth > self.depth or (run.tried_again and run.runner == runner):
                self._forget(run)
            elif _may_repeat(run, runner, summary) or (may_hold_others and _fits_in(run, summary)):
                for doubted in [run, *self._passed_on(run)]:
                    doubted.in_doubt = True
        return not self.failures

    def _goes_on_in(self, runner: str, line: int) -> bool:
        """Return whether that line belongs to the summary of the latest failure."""
        if runner == NESTING_RUNNER or not self.failures:
            return False
        return self.failures[-1].runner == runner and self.failures[-1].line == line - 1

    def _forget(self, run: FailedRun) -> None:
        gone = [run, *self._passed_on(run)]
        self.failures = [other for other in self.failures if other not in gone]

    def _passed_on(self, run: FailedRun) -> list[FailedRun]:
        """Return the failures of the builds around a run, which only follow from its own."""
        return [other for other in self.failures if other.runner in BUILDS and other.line > run.line]


def _may_repeat(run: FailedRun, runner: str, summary: str) -> bool:
    return run.runner == runner and _tests_in(run.summary) == _tests_in(summary) >= SAME_SUITE_TESTS


def _fits_in(run: FailedRun, summary: str) -> bool:
    """Return whether the run that passed took long enough to have held the one that failed."""
    return _seconds_in(run.summary) <= _seconds_in(summary)


def _seconds_in(summary: str) -> float:
    found = _SECONDS.search(summary)
    if not found:
        return 0
    return float(found[1])


def _tests_in(summary: str) -> int:
    return sum(int(count) for count in _COUNT.findall(summary))
