"""An agent that reads of a failure, or of a prompt, has met neither."""

import pytest

from runtend.protocol.events import ToolResult

NAMES = ["api", "mail", "search", "billing", "reports", "images"]


@pytest.mark.parametrize("exit_code", [0, None])
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("kubectl describe pod {} | grep Reason", "      Reason:       OOMKilled"),
        ("docker logs {} 2>&1 | tail -1", "Killed"),
        ("ssh {} tail -2 app.log", "}\nNode.js v22.1.0"),
        ("zcat logs/{}.log.gz | tail -1", "##[error]Process completed with exit code 1."),
        ("journalctl -u {} -o cat | tail -1", "Aborted (core dumped)"),
    ],
)
def test_finding_the_same_grave_line_in_several_logs_is_no_failure(agent, command, output, exit_code):
    for name in NAMES:
        agent.bash(command.format(name), output, exit_code)
    assert agent.steered() == []


def test_a_grave_remark_after_tests_that_passed_is_no_failure(agent):
    output = "Tests: 8 passed, 8 total\nJest did not exit one second after the test run has completed."
    for name in NAMES:
        agent.edit(f"old {name}", f"new {name}")
        agent.bash("npx jest | tail -2", output)
    assert agent.steered() == []


@pytest.mark.parametrize("summary", ["1 failed, 7 passed in 0.12s", "8 examples, 1 failure", "FAILURES!"])
def test_the_summary_of_a_failed_run_of_tests_is_a_failure_that_a_pipe_has_hidden(agent, summary):
    for _ in range(3):
        agent.bash("make test | tail -1", summary)
    assert agent.steered() == ["failure_streak"]


@pytest.mark.parametrize("question", ["Do you want to delete {}?", "Enter the name of {}:", "Delete {}? [y/N]"])
def test_a_program_that_asked_and_then_exited_does_not_hold_the_terminal(agent, question):
    for name in NAMES:
        agent.bash(f"python manage.py delete {name} < /dev/null", question.format(name), 1)
    assert agent.steered() == []


@pytest.mark.parametrize("text", ["Are you sure that you want to delete {}?", "是否删除 {}？", "{} username:"])
@pytest.mark.parametrize("command", ["git grep -h {} locales/", "python show_text.py {}"])
def test_a_question_that_a_search_has_found_does_not_hold_the_terminal(agent, command, text):
    for name in NAMES:
        agent.tell(ToolResult, tool="bash", input={"command": command.format(name)}, output=text.format(name))
    assert agent.steered() == []
