"""A line means the same in a job's output as in the result of an agent's call."""

import fakeredis
import pytest

from runtend.protocol.events import Said, TurnEnd
from runtend.text.commands import may_be_a_test_runner, runs_tests
from runtend.text.output.results import read_result
from runtend.text.output.screens import read_screen
from runtend.text.output.verdicts import verdict_of
from runtend.text.signatures import built_in_table
from tests.support.logs import replayed
from tests.support.scenario import Scenario

FAILED_RUNS = {
    "cargo": "test result: FAILED. 7 passed; 1 failed; 0 ignored",
    "ctest": "The following tests FAILED:",
    "dotnet": "Failed!  - Failed:     1, Passed:     7, Skipped:     0",
    "go": "FAIL\texample.com/app\t0.012s",
    "jest": "Tests:       1 failed, 7 passed, 8 total",
    "mocha": "  1 failing",
    "node": "ℹ fail 1",
    "phpunit": "FAILURES!",
    "pytest": "===== 1 failed, 7 passed in 0.12s =====",
    "rspec": "8 examples, 1 failure",
    "unittest": "FAILED (errors=1)",
    "xcodebuild": "** TEST FAILED **",
}
PASSED_RUNS = {
    "cargo": "test result: ok. 8 passed; 0 failed; 0 ignored",
    "ctest": "100% tests passed, 0 tests failed out of 8",
    "jest": "Tests:       8 passed, 8 total",
    "maven": "Tests run: 8, Failures: 0, Errors: 0, Skipped: 0",
    "mocha": "  8 passing (12ms)",
    "node": "ℹ fail 0",
    "pytest": "===== 8 passed in 0.12s =====",
    "unittest": "OK (skipped=1)",
}


def steers_after_claiming_success(output, tmp_path):
    """Run tests behind a pipe, so that only their output says how they went, and then claim that they pass."""
    agent = Scenario(fakeredis.FakeRedis(decode_responses=True), tmp_path).session(mode="observe")
    agent.bash("make test | tail -1", output)
    agent.tell(Said, type="assistant_message", text="All tests pass.")
    agent.tell(TurnEnd)
    return [message["cause"] for message in agent.status()["messages"]]


@pytest.mark.parametrize("runner", FAILED_RUNS)
def test_job_rules_and_session_rules_both_see_a_failed_run_of_tests(runner, tmp_path):
    summary = FAILED_RUNS[runner]

    (reminder,) = replayed([summary])
    assert "tests failed" in reminder.text
    assert steers_after_claiming_success(summary, tmp_path) == ["false_claim"]


@pytest.mark.parametrize("runner", PASSED_RUNS)
def test_job_rules_and_session_rules_both_accept_a_run_that_passed(runner, tmp_path):
    summary = PASSED_RUNS[runner]

    assert replayed([summary]) == []
    assert steers_after_claiming_success(summary, tmp_path) == []
    assert verdict_of(summary) is True


def test_one_failed_test_is_a_verdict_only_for_an_agent_whose_result_may_be_cut():
    line = "--- FAIL: TestSum (0.00s)"

    assert verdict_of(line) is False
    assert built_in_table().match(line, line).failure is None


@pytest.mark.parametrize("line", ["** BUILD FAILED **", "KeyError: 'id'", "Segmentation fault", "FAILURES!"])
def test_an_error_that_a_job_is_reported_for_ends_a_result_badly(line):
    assert replayed([line])
    assert read_result(f"loading\n{line}", failed=False, from_tool=False).ends_badly


@pytest.mark.parametrize("line", ["Continue? [Y/n]", "[sudo] password for ada:", "(Pdb)", "Press any key to continue"])
def test_a_prompt_holds_both_a_job_and_an_agents_terminal(line):
    assert built_in_table().match(line, line).prompt
    assert read_screen(line).reads_keys


@pytest.mark.parametrize("runner", ["pytest", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "bats", "tox"])
def test_a_test_runner_is_known_both_as_a_command_and_as_a_process(runner):
    assert runs_tests(f"{runner} -q")
    assert may_be_a_test_runner([runner, "-q"])
