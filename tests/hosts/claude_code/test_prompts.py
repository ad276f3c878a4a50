"""Which prompt Claude Code is showing, from its status, its hooks and its open calls."""

import json
from pathlib import Path

import pytest

from runtend.hosts.claude_code.asked import need_of
from runtend.hosts.claude_code.prompts import ELICITATION, PERMISSION_REQUEST, ClaudePrompt, Prompts, prompt_in
from runtend.hosts.claude_code.status_file import HostStatus, StatusFile
from runtend.hosts.sidecar.hook import Hook

NOW = 100
BUSY = HostStatus(since=10)
AT_A_PROMPT = HostStatus(waiting_for="permission prompt", since=90)


def call(command, caller="main"):
    return ClaudePrompt(caller, need_of("Bash", {"command": command}))


def request(command, agent="", at=90):
    given = {"tool": "Bash", "input": json.dumps({"command": command})}
    return prompt_in(Hook(PERMISSION_REQUEST, "main", Path(), "/shop", agent, given), at)


def after(*requests):
    prompts = Prompts()
    for each in requests:
        prompts.add(each)
    return prompts


@pytest.mark.parametrize(
    ("tool", "given", "needs", "asked"),
    [
        ("Bash", {"command": "git push", "description": "Push"}, "permission", "git push"),
        ("Edit", {"file_path": "/shop/cart.py", "new_string": "x"}, "permission", "Edit /shop/cart.py"),
        ("WebFetch", {"url": "https://example.com", "prompt": "x"}, "permission", "WebFetch https://example.com"),
        ("mcp__db__run", {"command": "drop"}, "permission", "mcp__db__run"),
        ("AskUserQuestion", {"questions": [{"question": "Why?"}, {"question": "How?"}]}, "answer", "Why? How?"),
        ("ExitPlanMode", {"plan": "\n## Add a cache\nFirst,"}, "answer", "Approve the plan: Add a cache"),
        ("ExitPlanMode", {}, "answer", "Approve the plan"),
        ("AskUserQuestion", {"questions": 3}, "answer", ""),
        ("Bash", "not an object", "permission", "Bash"),
    ],
)
def test_what_is_asked(tool, given, needs, asked):
    need = need_of(tool, given)
    assert (need.needs, need.asked) == (needs, asked)


@pytest.mark.parametrize(
    "status",
    [
        BUSY,
        HostStatus(),
        HostStatus(waiting_for="permission prompt", since=NOW - 0.1),
    ],
    ids=["decided without a dialog", "no status", "another hook may yet answer"],
)
def test_a_request_alone_needs_nobody(status):
    assert after(request("rm x")).shown(status, [call("rm x")], NOW, turn_is_held=True) is None


def test_another_dialog_needs_an_answer_only_if_it_holds_up_a_turn():
    status = HostStatus(waiting_for="dialog open", since=90)
    assert Prompts().shown(status, [], NOW, turn_is_held=False) is None
    assert Prompts().shown(status, [call("make")], NOW, turn_is_held=True).need.needs == "answer"


def test_the_oldest_request_whose_call_still_waits_is_shown():
    prompts = after(request("denied"), request("make", "child"), request("rm x"))
    shown = prompts.shown(AT_A_PROMPT, [call("rm x"), call("make", "child")], NOW, turn_is_held=True)
    assert (shown.caller, shown.need.asked) == ("child", "make")
    assert prompts.shown(AT_A_PROMPT, [call("rm x")], NOW, turn_is_held=True).need.asked == "rm x"


def test_an_allowed_call_that_is_still_open_is_not_taken_for_a_later_prompt():
    calls = [call("slow", "child"), call("rm x")]
    prompts = after(request("slow", "child", at=5))
    prompts.forget_answered(BUSY)
    assert not prompts.undecided(calls)
    prompts.add(request("rm x"))
    assert prompts.shown(AT_A_PROMPT, calls, NOW, turn_is_held=True).need.asked == "rm x"


def test_a_request_that_comes_as_the_one_before_is_answered_is_kept():
    prompts = after(request("rm x", at=BUSY.since - 0.05))
    prompts.forget_answered(BUSY)
    assert prompts.undecided([call("rm x")])


def test_a_call_that_another_hook_has_rewritten_is_shown_as_it_will_run():
    assert (
        after(request("rtk make")).shown(AT_A_PROMPT, [call("make")], NOW, turn_is_held=True).need.asked == "rtk make"
    )


def test_a_servers_question_outranks_a_prompt_only_while_it_is_shown():
    hook = Hook(ELICITATION, "main", Path(), "/shop", given={"asker": "cloud", "message": "Where?"})
    prompts = after(request("rm x"), prompt_in(hook, 91))
    asking = HostStatus(waiting_for="input needed", since=91)
    assert prompts.shown(asking, [call("rm x")], NOW, turn_is_held=True).need.asked == "cloud: Where?"
    assert prompts.shown(AT_A_PROMPT, [], NOW, turn_is_held=True).need.asked == "rm x"


def test_with_no_hook_a_call_is_named_only_if_it_is_the_only_one():
    assert Prompts().shown(AT_A_PROMPT, [call("make")], NOW, turn_is_held=True).need.asked == "make"
    unsure = Prompts().shown(AT_A_PROMPT, [call("make"), call("rm x")], NOW, turn_is_held=True).need
    assert (unsure.needs, unsure.asked) == ("permission", "")


@pytest.mark.parametrize("spoilt", ["", '{"sessionId": "ma', "[]", '{"sessionId": "main"}'])
def test_a_status_file_that_is_half_written_changes_nothing(tmp_path, spoilt):
    status = StatusFile(tmp_path, [7])
    assert status.read("main") == HostStatus()

    file = tmp_path / "sessions" / "7.json"
    file.parent.mkdir()
    said = {"sessionId": "main", "status": "waiting", "waitingFor": "input needed", "statusUpdatedAt": 90_000}
    file.write_text(json.dumps(said))
    waiting = HostStatus(session="main", waiting_for="input needed", since=90)
    assert status.read("main") == waiting
    file.write_text(spoilt)
    assert status.read("main") == waiting


def test_the_status_is_that_of_the_ancestor_that_shows_the_session(tmp_path):
    wrapper, host, outer_host = 7, 6, 5
    status = StatusFile(tmp_path, [wrapper, host, outer_host])
    (tmp_path / "sessions").mkdir()

    def write(pid, session, waiting_for):
        said = {"sessionId": session, "status": "waiting", "waitingFor": waiting_for, "statusUpdatedAt": 0}
        (tmp_path / "sessions" / f"{pid}.json").write_text(json.dumps(said))

    write(outer_host, "outer", "permission prompt")
    assert status.read("main") == HostStatus()
    write(host, "main", "input needed")
    assert status.read("main").waiting_for == "input needed"
    write(host, "cleared", "")
    assert status.read("main") == HostStatus(session="cleared")
