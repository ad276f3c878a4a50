"""Whether a command's tests and builds failed, by their own summaries, where there is no exit status to go by."""

import re
from dataclasses import dataclass, field

from runtend.text.output.verdicts import BUILDS, SUMMARIES, TEST_RUNNERS

KEPT_FAILURES = 8
SAME_SUITE_TESTS = 3  # Two runs of just as many tests, and of at least this many, are taken for one suite run twice.
NESTING_RUNNER = "pytest"  # It alone says where a run begins, and so which runs are inside another.
_COUNT = re.compile(r"\b(\d{1,9}) (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|examples?|runs)\b")


@dataclass(slots=True)
class FailedRun:
    runner: str  # It is empty for a compiler that prints no summary.
    summary: str
    depth: int  # How many runs were open around it.
    line: int
    tried_again: bool = False


@dataclass
class Runs:
    failures: list[FailedRun] = field(default_factory=list)
    any_passed: bool = False
    depth: int = 0  # A test may run a suite or a build of its own, and expect it to fail.

    @property
    def passed(self) -> bool | None:
        if self.failures:
            return False
        if self.any_passed:
            return True
        return None

    @property
    def verdict(self) -> str:
        """The summary of the first run that failed. That of tests says more than that of the build which ran them."""
        summaries = [run for run in self.failures if run.runner]
        of_tests = [run for run in summaries if run.runner in TEST_RUNNERS]
        return next((run.summary for run in of_tests or summaries), "")

    def begin(self) -> None:
        self.depth += 1

    def fail(self, runner: str, summary: str, line: int) -> None:
        self._end(runner)
        if self._goes_on_in(runner, line):
            self.failures.pop()  # Jest counts its files, and then its tests.
        if len(self.failures) < KEPT_FAILURES:
            self.failures.append(FailedRun(runner, summary, self.depth, line))

    def fail_to_compile(self, line: int) -> None:
        if not self.failures:
            self.failures.append(FailedRun("", "", self.depth, line))

    def try_again(self) -> None:
        for run in self.failures:
            run.tried_again = True

    def succeed(self, runner: str, summary: str, line: int) -> bool:
        """Take in the summary of a run that passed, and return whether nothing that came before it has failed."""
        self._end(runner)
        self.any_passed = True
        in_parts = SUMMARIES[runner].in_parts
        if in_parts or runner in BUILDS:  # These would have said so, had a compiler's error mattered.
            self.failures = [run for run in self.failures if run.runner]
        if in_parts or self._goes_on_in(runner, line):
            return False
        made_up_for = [run for run in self.failures if self._makes_up_for(run, runner, summary)]
        for run in made_up_for:
            self._forget(run)
        return not self.failures

    def _end(self, runner: str) -> None:
        if runner == NESTING_RUNNER:
            self.depth = max(self.depth - 1, 0)

    def _goes_on_in(self, runner: str, line: int) -> bool:
        """Return whether that line belongs to the summary of the latest failure."""
        if runner == NESTING_RUNNER or not self.failures:
            return False
        return self.failures[-1].runner == runner and self.failures[-1].line == line - 1

    def _makes_up_for(self, run: FailedRun, runner: str, summary: str) -> bool:
        if run.depth > self.depth:
            return True
        if run.runner != runner:
            return False
        return run.tried_again or _tests_in(run.summary) == _tests_in(summary) >= SAME_SUITE_TESTS

    def _forget(self, run: FailedRun) -> None:
        """Drop a failure, and those of the builds that passed it on."""
        passed_on = [other for other in self.failures if other.runner in BUILDS and other.line > run.line]
        self.failures = [other for other in self.failures if other is not run and other not in passed_on]


def _tests_in(summary: str) -> int:
    return sum(int(count) for count in _COUNT.findall(summary))
