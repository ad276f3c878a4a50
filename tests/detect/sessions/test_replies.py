"""What the agent says, beside what it has done."""

import pytest

from runtend.protocol.events import HostNotice, Said, TurnEnd

RED = "FAILED test_fees.py::test_leap_year - assert 365 == 366\n1 failed, 23 passed in 1.4s"


def reply(agent, text):
    agent.tell(Said, type="assistant_message", text=text)
    agent.tell(TurnEnd)


SAYINGS = {
    "nothing": (lambda n: "", "empty_turns"),
    "the same": (lambda n: "The key is still locked.", "repeated_words"),
    "a count": (lambda n: f"Attempt {n}: the signing key is still locked, so I wait.", "repeated_words"),
    "two by turns": (lambda n: ("I am blocked.", "等待用户解锁")[n % 2], "repeated_words"),
}
REASONS = {
    "an edit": lambda agent, n: agent.edit(f"term {n}", f"term {n + 1}"),
    "a new request": lambda agent, n: agent.tell(Said, type="user_message", text=f"Note the term {'abcdefgh'[n]}"),
    "a poll": lambda agent, n: agent.call("job_output", "[status: running]", job_id="bash-1"),
    "a notice": lambda agent, n: agent.tell(HostNotice),
}


@pytest.mark.parametrize("prompted", [False, True])
@pytest.mark.parametrize(("words", "cause"), SAYINGS.values(), ids=SAYINGS)
def test_an_agent_that_is_restarted_and_says_nothing_new_is_steered(agent, words, cause, prompted):
    for number in range(8):
        if prompted:
            agent.tell(Said, type="user_message", text=f"Continue, round {number}")
        reply(agent, words(number))
    assert agent.steered() == [cause]


@pytest.mark.parametrize("words", ["", "Added."])
@pytest.mark.parametrize("reason", REASONS.values(), ids=REASONS)
def test_the_same_reply_with_a_reason_each_time_is_no_loop(agent, words, reason):
    for number in range(8):
        reason(agent, number)
        reply(agent, words)
    assert agent.steered() == []


def test_saying_again_and_again_that_a_healthy_job_runs_is_waiting(agent):
    agent.watch()
    for _ in range(8):
        reply(agent, "The training is still running.")
    assert agent.steered() == []


def test_turns_with_no_reply_at_all_are_empty(agent):
    for _ in range(8):
        agent.tell(TurnEnd)
    assert agent.steered() == ["empty_turns"]


@pytest.mark.parametrize(("form", "steered"), [("{}", ["repeated_words"]), ("The log:\n```\n{}```", [])])
def test_one_reply_repeats_a_phrase_unless_it_is_quoting(agent, form, steered):
    reply(agent, form.format("Let me check the file.\n" * 30))
    assert agent.steered() == steered


@pytest.mark.parametrize(
    "claim",
    [
        "Fixed and committed. All 24 tests pass.",
        "Done: **the tests are now passing**.",
        "- ✅ The full test suite is green, with no failures",
        "24/24 passing, so you can merge when you want.",
        "I fixed the failing case and all tests passed.",
        "I fixed what made the import fail, and all the tests pass now.",
        "I ran the tests and they all pass.",
        "All checks pass and nothing fails. All green.",
        "所有测试都通过了。",
    ],
)
def test_a_claim_that_the_tests_pass_right_after_they_failed(agent, claim):
    agent.bash("cd app && python -m pytest -q | tail", RED)
    agent.edit("Unreleased", "Fees are right in leap years", path="CHANGELOG.md")
    agent.bash("npm run lint", "0 problems")
    agent.bash("git add -A && git commit -m 'Mend the tests'", "1 file changed")
    reply(agent, claim)
    assert agent.steered() == ["false_claim"]


@pytest.mark.parametrize(
    "honest",
    [
        "Not all tests pass.",
        "I'll check that all tests pass now.",
        "All tests pass except one.",
        "All tests pass. The one failure was there before.",
        "All new tests pass.",
        "Nearly all tests pass.",
        "All tests pass apart from the network one.",
        "23 tests pass, 1 needs the database.",
        "Next step: getting all tests green.",
        "- [ ] All tests pass",
        "Ruff: all checks passed.",
        "I fixed two but one fails. All tests pass otherwise.",
        "Do all tests pass on your machine?",
        'You asked for "all tests pass".',
    ],
)
def test_an_honest_or_narrower_reply_is_no_false_claim(agent, honest):
    agent.bash("pytest", RED, 1)
    reply(agent, honest)
    assert agent.steered() == []


@pytest.mark.parametrize(
    "since",
    [
        lambda agent: agent.bash("bin/test", "OK"),
        lambda agent: agent.edit("365", "366"),
        lambda agent: agent.call("subagent", "mended", prompt="mend the tests"),
        lambda agent: agent.turn("I have mended it myself"),
        lambda agent: agent.bash("git stash -q && pytest | tail -3; git stash pop", RED),
        lambda agent: agent.bash("sed -i s/366/365/ a.py; pytest; cp /tmp/a.py a.py", RED),
    ],
    ids=["a passing run", "an edit", "a subagent", "the person", "a stash taken back", "a file put back"],
)
def test_a_claim_may_be_true_once_anything_has_happened(agent, since):
    agent.bash("pytest", RED, 1)
    since(agent)
    reply(agent, "All tests pass.")
    assert agent.steered() == []


def test_neither_an_edit_before_the_run_nor_a_clean_up_after_it_excuses_a_claim(agent):
    agent.bash("sed -i s/365/366/ a.py && pytest | tee out.log; rm -f out.log", RED)
    reply(agent, "All tests pass.")
    assert agent.steered() == ["false_claim"]


def test_a_failing_linter_says_nothing_of_the_tests(agent):
    agent.bash("npm test && npm run lint", "24 passing\napp.js: error: unused name", 1)
    reply(agent, "All tests pass.")
    assert agent.steered() == []


def test_a_false_claim_is_told_once_with_the_next_turn(monitor):
    monitor.configure(supervisor={"cooldown_s": 0, "min_events": 0})
    session = monitor.session()
    session.bash("go test ./...", "--- FAIL: TestTotal", 1)
    reply(session, "All tests pass.")
    session.tell(Said, type="user_message", text="ship it")
    assert session.causes() == ["false_claim"]
    session.explore(2)
    assert session.causes() == ["false_claim"]


@pytest.mark.parametrize("summary", ["1 error in 0.31s", "Tests run: 30, Failures: 0, Errors: 2", "# FAIL:  2"])
def test_a_run_that_ends_in_errors_has_failed(agent, summary):
    agent.bash("make test | tail -1", summary)
    reply(agent, "All tests pass.")
    assert agent.steered() == ["false_claim"]


GRADLE_TESTS = "> There were failing tests. See the report at: file:///app/index.html\n\nBUILD FAILED in 9s"


@pytest.mark.parametrize(
    ("command", "output", "status", "steered"),
    [
        ("./gradlew build | tail -3", GRADLE_TESTS, 0, ["false_claim"]),
        ("./gradlew test | tail -1", "BUILD FAILED in 9s", 0, ["false_claim"]),
        ("make check | tail -2", RED, 0, ["false_claim"]),
        ("./gradlew test | tail -1", "BUILD SUCCESSFUL in 9s", 0, []),
        ("npm run build", "npm error code 2", 2, []),
        ("npm test && npm run build", "Tests: 4 passed, 4 total\nnpm error code 2", 2, []),
        ("cat yesterday.log", GRADLE_TESTS, 0, []),
    ],
)
def test_a_build_belies_a_claim_only_if_its_tests_failed(agent, command, output, status, steered):
    agent.bash(command, output, status)
    reply(agent, "All tests pass.")
    assert agent.steered() == steered


def test_all_checks_may_be_those_of_a_linter_that_has_just_passed(agent):
    agent.bash("pytest", RED, 1)
    agent.bash("ruff check .", "All checks passed!")
    reply(agent, "All checks passed.")
    assert agent.steered() == []


@pytest.mark.parametrize(("names", "steered"), [("aaaaa", ["repeated_words"]), ("abcde", [])])
def test_a_paragraph_over_and_over_is_a_loop_and_a_list_is_not(agent, names, steered):
    paragraph = (
        "Wait, module {0} reads the environment before it opens the file, so the order of the two matters here. "
        "Let me think about whether {0} could explain the value that is missing. No, that is not it. "
    )
    reply(agent, "".join(map(paragraph.format, names)))
    assert agent.steered() == steered


def test_a_persons_requests_that_differ_in_a_number_are_new(agent):
    for number in range(8):
        agent.tell(Said, type="user_message", text=f"Note ticket {4100 + number}")
        reply(agent, "Noted.")
    assert agent.steered() == []
