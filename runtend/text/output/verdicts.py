"""How test runners say that tests failed or passed.

A job is reported only for the summary of a whole run, since a run goes on after one test has failed. An agent's
result may have been cut or filtered, so there a count of failures, or one test's verdict, is enough as well.
"""

from functools import cache
from typing import Any, NamedTuple


class RunSummary(NamedTuple):
    """The patterns for the line with which one runner ends a run."""

    failed: str = ""
    passed: str = ""


_SUMMARIES = {
    "cargo": RunSummary(failed="^test result: FAILED", passed="^test result: ok"),
    "ctest": RunSummary(failed="^The following tests FAILED", passed="^100% tests passed"),
    "dotnet": RunSummary(failed="^Failed! +- Failed"),
    "go": RunSummary(failed=r"^FAIL\t\S"),
    "jest and vitest": RunSummary(
        failed=r"^\s*Tests:? +[1-9]\d* failed", passed=r"^\s*Tests:? +(\d+ \w+, )*\d+ passed"
    ),
    "maven": RunSummary(passed="Failures: 0, Errors: 0"),
    "mocha": RunSummary(failed=r"^ +[1-9]\d* failing$", passed=r"^ +\d+ passing \("),
    "node": RunSummary(failed="^(#|ℹ) fail [1-9]", passed="^(#|ℹ) fail 0"),
    "phpunit": RunSummary(failed="^FAILURES!"),
    "pytest": RunSummary(
        failed=r"^(=+ )?(\d+ \w+, )*[1-9]\d* (failed|errors?)\b.* in [\d.]+s",
        passed=r"^(=+ )?\d+ passed\b.* in [\d.]+s",
    ),
    "rspec and minitest": RunSummary(failed=r"^\d+ (examples?|runs|tests),.* [1-9]\d* failures?"),
    "unittest": RunSummary(failed=r"^FAILED \((failures|errors)=", passed=r"^OK( \(.*\))?$"),
    "xcodebuild": RunSummary(failed=r"\*\* TEST FAILED"),
}
RUN_FAILED = "|".join(summary.failed for summary in _SUMMARIES.values() if summary.failed)
RUN_PASSED = "|".join(summary.passed for summary in _SUMMARIES.values() if summary.passed)

ONE_TEST_PASSED = (
    r"(^| \.\.\. ?)ok$"  # `test_sum (tests.Sum) ... ok`
    r"|\b(PASSED|XFAIL)\b"  # `test_sum.py::test_sum PASSED`
    r"|\.\.\. +Passed\b"  # `1/2 Test #1: sum ......   Passed`
    r"|^\s*(✓|✔|ok \d+ |--- PASS|\[ +OK \])"  # `--- PASS: TestSum`
)
COUNT_OF_FAILED = r"\b[1-9]\d* (?:failed|failing)|^# fail [1-9]"

# An agent's result says that tests failed or passed with any of these.
_ANY_FAILED = (
    rf"{RUN_FAILED}|{COUNT_OF_FAILED}"
    r"|\b[1-9]\d* (?:failures?\b|tests? failed|fail$)"  # `2 tests failed`
    r"|^(?:--- )?FAIL(?:ED)?\b"  # `--- FAIL: TestSum`
    r"|\b(?:Failures|Failed|FAIL): +[1-9]"  # `Tests run: 5, Failures: 1`
    r"|\bFailures: 0, Errors: [1-9]"  # `Tests run: 5, Failures: 0, Errors: 1`
    r"|\b[1-9]\d* errors? in \d[\d.]*s\b"  # `1 error in 0.12s`
)
_ANY_PASSED = (
    rf"{RUN_PASSED}"
    r"|\b[1-9]\d* (?:tests? )?pass(?:ed|ing)?\b"  # `12 tests passed`
    r"|^(?:ok|OK|PASS)\b"  # `PASS src/sum.test.js`
    r"|\b0 failures"  # `12 examples, 0 failures`
)


def is_failed_run(line: str) -> bool:
    """Return whether the line is the summary of a whole run in which tests failed."""
    return bool(_compiled(RUN_FAILED).search(line.encode(errors="replace")))


def verdict_of(output: str) -> bool | None:
    """Return whether the tests passed, or None if the output does not say."""
    encoded = output.encode(errors="replace")
    if _compiled(_ANY_FAILED).search(encoded):
        return False
    if _compiled(_ANY_PASSED).search(encoded):
        return True
    return None


@cache
def _compiled(pattern: str) -> Any:
    import re2  # The import is slow, and most users of this module need only its patterns.

    return re2.compile(f"(?m){pattern}".encode())
