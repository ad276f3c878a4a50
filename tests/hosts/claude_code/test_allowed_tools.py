"""The rules that `install` adds to Claude Code's settings, and that `uninstall` takes back."""

import json
import os
import pty

import pytest

from runtend.errors import RuntendError
from runtend.hosts.claude_code.allowed_tools import TOOL_PREFIX, AllowedTools
from runtend.link.tools.registry import TOOLS
from tests.support.terminals import ClaudeCode, Codex, OldestClaudeCode

STATUS = f"{TOOL_PREFIX}__watch_status"
ARGUMENTS = {"memory_search": {"query": "no space"}}


def as_the_host_writes(settings):
    return (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode()


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "opus", "env": {"GREETING": "Grüße"}},
        {"permissions": {"deny": ["Read(.env)"]}},
        {"permissions": {"allow": [], "deny": []}},
        {"permissions": {"allow": ["Bash(ls:*)", STATUS]}, "model": "opus"},
    ],
)
def test_taking_the_rules_back_leaves_the_file_as_it_was(tmp_path, settings):
    dotfile = tmp_path / "dotfile.json"
    dotfile.write_bytes(as_the_host_writes(settings))
    dotfile.chmod(0o644)
    (tmp_path / "settings.json").symlink_to(dotfile)
    tools = AllowedTools(tmp_path)

    for wanted in (["watch_status", "job_log"], ["watch_status", "job_log", "memory_search"]):
        tools.allow(tools.undecided(wanted))
        assert tools.undecided(wanted) == []
    assert json.loads(dotfile.read_bytes())["permissions"]["allow"].count(STATUS) == 1

    assert tools.take_back()
    assert dotfile.read_bytes() == as_the_host_writes(settings)
    assert dotfile.stat().st_mode & 0o777 == 0o644
    assert not tools.take_back()


@pytest.mark.parametrize(
    "permissions", [{"allow": [TOOL_PREFIX]}, {"allow": [f"{TOOL_PREFIX}__*"]}, {"deny": [STATUS]}, {"ask": [STATUS]}]
)
def test_a_tool_that_the_user_has_a_rule_for_is_left_alone(tmp_path, permissions):
    (tmp_path / "settings.json").write_bytes(as_the_host_writes({"permissions": permissions}))
    assert AllowedTools(tmp_path).undecided(["watch_status"]) == []


@pytest.mark.parametrize("text", ['{"model": "opus",}', "[]", '{"permissions": {"allow": "Bash"}}'])
def test_damaged_settings_are_named_and_left_alone(tmp_path, text):
    (tmp_path / "settings.json").write_text(text)
    with pytest.raises(RuntendError, match=r"settings\.json"):
        AllowedTools(tmp_path).allow(["watch_status"])
    assert (tmp_path / "settings.json").read_text() == text


def install_at_a_terminal(machine, answer):
    ours, theirs = pty.openpty()
    try:
        os.write(ours, answer.encode())
        return machine.call("install", "claude-code", "--mode", "act", "--judge", "none", stdin=theirs).stdout
    finally:
        os.close(ours)
        os.close(theirs)


def call_each_tool_that_reads(agent):
    for tool in TOOLS:
        if tool.read_only:
            agent.call(tool.name, **ARGUMENTS.get(tool.name, {}))  # A prompt would hold the next request back.


@pytest.mark.host
@pytest.mark.slow
@pytest.mark.parametrize("kind", [ClaudeCode, OldestClaudeCode])
def test_only_with_the_users_consent_does_the_agent_read_without_a_prompt(machine, kind):
    with kind(machine, mode=None) as host:
        file = host.home / "settings.json"
        own = {"allow": ["Read"], "defaultMode": "default"}
        file.write_text(json.dumps({"permissions": own}))

        def permissions():
            return json.loads(file.read_bytes())["permissions"]

        assert "--allow-read-tools" in machine.call("install", "claude-code", input="y\n").stdout
        assert "Allow them" in install_at_a_terminal(machine, "n\nn\n")
        assert permissions() == own

        assert "Allowed watch_status" in install_at_a_terminal(machine, "\n\n")
        granted = permissions()
        for options in ([], ["--allow-read-tools"]):
            assert machine.call("install", "claude-code", *options, input="").returncode == 0
            assert permissions() == granted

        host.mode = "act"
        agent = host.session()
        call_each_tool_that_reads(agent)
        agent.begin("watch_job", purpose="train", log_paths=[str(host.project / "train.log")])
        host.until(lambda: "Do you want to proceed" in host.screen(agent.window))
        host.close_windows()

        assert "Allowed watch_job" in install_at_a_terminal(machine, "y\n")
        assert "train.log" in host.session().call("watch_job", until="x", log_paths=[str(host.project / "train.log")])
        host.close_windows()

        assert "Removed the rules" in machine.call("uninstall", "claude-code").stdout
        assert permissions() == own


@pytest.mark.host
@pytest.mark.slow
def test_watch_job_is_not_offered_where_it_could_have_a_job_stopped(machine):
    machine.configure("watch.allow_auto_stop = true")
    with ClaudeCode(machine, mode=None) as host:
        (host.home / "settings.json").unlink()
        assert "Allowed watch_status" in install_at_a_terminal(machine, "y\ny\n")
        assert f"{TOOL_PREFIX}__watch_job" not in (host.home / "settings.json").read_text()


@pytest.mark.host
@pytest.mark.slow
def test_codex_needs_no_rule(machine):
    with Codex(machine) as host:
        agent = host.session(*host.asking)
        call_each_tool_that_reads(agent)
        assert "train.log" in agent.call("watch_job", purpose="train", log_paths=[str(host.project / "train.log")])
