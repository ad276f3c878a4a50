"""Whether a command's tests and builds failed, by their own summaries, where there is no exit status to go by."""

import re
from dataclasses import dataclass, field

from runtend.text.output.verdicts import SUMMARIES, TEST_RUNNERS

KEPT_FAILURES = 8
SAME_SUITE_TESTS = 3  # Two runs of at least this many tests, and of just as many, are taken for one suite run twice.
_COUNT = re.compile(r"\b(\d{1,9}) (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|examples?|runs)\b")


@dataclass(slots=True)
class FailedRun:
    runner: str
    summary: str
    depth: int  # How many runs were open around it.
    tried_again: bool = False


@dataclass
class Runs:
    failures: list[FailedRun] = field(default_factory=list)
    any_passed: bool = False
    depth: int = 0  # A test may run a suite of its own, and expect it to fail.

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
        of_tests = [run for run in self.failures if run.runner in TEST_RUNNERS]
        for run in of_tests or self.failures:
            return run.summary
        return ""

    def begin(self) -> None:
        self.depth += 1

    def fail(self, runner: str, summary: str) -> None:
        self._end(runner)
        if len(self.failures) < KEPT_FAILURES:
            self.failures.append(FailedRun(runner, summary, self.depth))

    def try_again(self) -> None:
        for run in self.failures:
            run.tried_again = True

    def succeed(self, runner: str, summary: str) -> None:
        self._end(runner)
        self.any_passed = True
        if not SUMMARIES[runner].in_parts:
            self.failures = [run for run in self.failures if not self._makes_up_for(run, runner, summary)]

    def _end(self, runner: str) -> None:
        if runner == "pytest":
            self.depth = max(self.depth - 1, 0)

    def _makes_up_for(self, run: FailedRun, runner: str, summary: str) -> bool:
        if run.depth > self.depth or run.tried_again:
            return True
        return run.runner == runner and _tests_in(run.summary) == _tests_in(summary) >= SAME_SUITE_TESTS


def _tests_in(summary: str) -> int:
    return sum(int(count) for count in _COUNT.findall(summary))
