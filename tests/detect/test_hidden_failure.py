"""When a failure behind a filter is worth a reminder."""

from dataclasses import replace

import pytest

from runtend.detect.hidden_failure import FailedCheck, Hidden, make_went_on, what_is_hidden
from runtend.text.commands.checks import may_run_checks
from runtend.text.output.cause import cause_of

ERROR = "E   AssertionError: assert 41 == 42"
VERDICT = "1 failed, 7 passed in 0.05s"
OUTPUT = f"collected 8 items\n{ERROR}\nFAILED tests/test_cart.py::test_total\n{VERDICT}\ndropping table 1"


def check(shown, ran_s=1, command="pytest | tail -1", output=OUTPUT):
    return FailedCheck(command, cause_of(output), shown, began_at=100, ended_at=100 + ran_s)


@pytest.mark.parametrize(
    "shown",
    [
        "",
        "dropping table 1",
        "test_sum PASSED",
        "removing /tmp/test_total",
        "failed to remove a.db",
        "0 failed",
        "# fail 0",
    ],
)
def test_a_result_with_no_sign_of_the_failure_gets_one_however_quick(shown):
    assert what_is_hidden(check(shown, ran_s=0.05), []) is Hidden.FAILURE


@pytest.mark.parametrize(
    "shown",
    [
        VERDICT,
        "FAILED tests/test_cart.py::test_total",
        "make: *** [test] Error 1",
        "6 issues:",
        "[test] ERROR task failed",
    ],
)
def test_a_failure_that_is_shown_without_its_cause_gets_one_only_if_it_was_slow(shown):
    assert what_is_hidden(check(shown, ran_s=10), []) is None
    assert what_is_hidden(check(shown, ran_s=11), []) is Hidden.CAUSE


@pytest.mark.parametrize("shown", [ERROR, f"{ERROR}\n{VERDICT}", f"E   KeyError: 'id'\n{VERDICT}"])
def test_a_result_that_shows_a_cause_gets_none(shown):
    assert what_is_hidden(check(shown, ran_s=600), []) is None


def test_an_error_of_the_clean_up_is_no_sign_that_tests_failed():
    shown = "Error: No such container: shop-db"
    assert what_is_hidden(check(shown, output=f"{OUTPUT}\n{shown}"), []) is Hidden.FAILURE


@pytest.mark.parametrize("command", ["set -o pipefail; pytest | tail -1", "pytest | tail -1; echo ${PIPESTATUS[0]}"])
def test_a_command_that_asks_for_the_true_status_is_shown_the_failure(command):
    assert what_is_hidden(check("dropping table 1", command=command), []) is None


def test_a_known_cause_is_not_repeated_but_its_failure_never_passes_for_success():
    known = [check("").mark]
    assert what_is_hidden(check(VERDICT, ran_s=60), known) is None
    assert what_is_hidden(check("dropping table 1"), known) is Hidden.SAME_FAILURE


def test_the_cause_is_not_added_where_the_command_went_on_to_pass():
    assert what_is_hidden(replace(check(VERDICT, ran_s=60), then_passed=True), []) is None


def test_a_slow_failure_with_no_cause_to_add_gets_none():
    assert what_is_hidden(check(VERDICT, ran_s=60, output=VERDICT), []) is None


@pytest.mark.parametrize(
    "line",
    [
        "go test ./...",
        "npm run e2e",
        "./gradlew assemble",
        "python -u suite.py",
        "./ci.sh",
        "gcc -c a.c",
        "sh login.sh",
        "python out/suite.py",
        "./e2e.sh --show-trace",
        "sh test_logs.sh",
    ],
)
def test_a_check_a_task_or_a_script_may_run_checks(line):
    assert may_run_checks(line)


@pytest.mark.parametrize(
    "line",
    [
        "docker logs test-db",
        "gh run view 1 --log-failed",
        "curl localhost/test",
        "(cat old.log; make)",
        "npm view left-pad",
        "python3 failures.py runs/old.log",
        "sh scripts/show_log.sh",
        "make last-report",
        "go build -gcflags=-m ./...",
    ],
)
def test_what_prints_another_runs_output_does_not(line):
    assert not may_run_checks(line)


@pytest.mark.parametrize(
    ("command", "last_line", "expected"),
    [
        ("cd app && make check | tail", "make[1]: *** [a] Error 1", True),
        ("make check | tail", "make: *** [a] Error 1", False),
        ("make && pytest | tail", "bye", False),
    ],
)
def test_the_make_that_the_agent_started_has_the_last_word(command, last_line, expected):
    assert make_went_on(command, f"{VERDICT}\n{last_line}") is expected
