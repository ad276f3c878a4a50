"""Lines that only look like a failure, or that show that one was dealt with."""

import pytest

from tests.support.logs import causes


@pytest.mark.parametrize("word", ["OK", "Ok", "ok", "ok (3 rows)"])
def test_a_script_that_says_ok_after_an_error_has_dealt_with_it(word):
    assert causes(["ERROR: the cache is empty"]) == ["fatal_error"]
    assert causes(["ERROR: the cache is empty", word]) == []


@pytest.mark.parametrize(
    "line",
    [
        "Checking whether the job failed",
        "The output is kept unless the run failed",
        "Compilation failed -- expected",
        "A larger cache could lead to Java heap out of memory",
    ],
)
def test_a_line_that_only_speaks_of_a_failure_is_none(line):
    assert causes([line]) == []
