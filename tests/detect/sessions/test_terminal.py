"""Commands that are swallowed by whatever holds the terminal."""

import pytest

from runtend.protocol.events import ToolResult

COMMANDS = ("git log", "git status", "cat app.py", "pwd")


def type_in(agent, keys, screen):
    agent.tell(ToolResult, tool="terminal", input={"keystrokes": keys}, output=f"{agent.monitor.number()}\n{screen}")


@pytest.mark.parametrize(
    "screen", [":", "(END)", "~\n-- INSERT --", ">", ">>>", "(Pdb)", "shop=#", "Password:", "Proceed? [y/N]"]
)
@pytest.mark.parametrize("argument", ["keystrokes", "command"])
def test_commands_go_to_a_pager_an_editor_a_prompt_or_an_open_quote(agent, screen, argument):
    for command in COMMANDS:
        assert agent.steered() == []
        agent.tell(ToolResult, tool="terminal", input={argument: command}, output=f"after {command}\n{screen}")
    assert agent.steered() == ["held_terminal"]


def test_commands_go_to_a_server_and_waiting_in_between_changes_nothing(agent):
    for command in COMMANDS:
        for each in (command, ""):
            agent.bash(each, f"GET /{agent.monitor.number()} 200\n[The command is still running.]", -1)
    assert agent.steered() == ["held_terminal"]


@pytest.mark.parametrize(
    ("keys", "screen"),
    [(["python -m pdb app.py", "n", "p total", "bt", "c", "l"], "(Pdb)"), (["git log", " ", "j", "/fix", "n"], ":")],
)
def test_a_debugger_or_a_pager_can_be_used_on_purpose(agent, keys, screen):
    for each in keys:
        type_in(agent, each, screen)
    assert agent.steered() == []


@pytest.mark.parametrize("prompt", ["me@box:/app$", "➜  app git:(main)", "sftp>", "/ #"])
def test_a_pager_that_is_left_each_time_swallows_nothing(agent, prompt):
    for name in "abcde":
        type_in(agent, f"git log {name}", ":")
        type_in(agent, f"ls {name}", ":")
        type_in(agent, "q", prompt)
    assert agent.steered() == []


def test_slow_commands_with_a_terminal_each_swallow_nothing(agent):
    for command in COMMANDS:
        agent.call("exec_command", f"after {command}\n:", cmd=command, run_in_background="true")
    assert agent.steered() == []


def test_a_script_may_be_typed_into_a_here_document(agent):
    for keys in ("cat > run.sh <<'EOF'", *COMMANDS):
        type_in(agent, keys, ">")
    assert agent.steered() == []


def test_a_prompt_in_a_files_text_holds_nothing(agent):
    for name in "abcde":
        agent.call("bash", f"read -p 'Remove {name}? [y/N]'", command=f"grep read {name}.sh")
    assert agent.steered() == []
