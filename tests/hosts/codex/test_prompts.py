"""The messages here have the form that Codex 0.177.3 sent to a subscriber, less the fields that nothing reads."""

import pytest

from runtend.hosts.codex.prompts import CodexPrompt, DaemonPrompts
from runtend.hosts.codex.subagent_prompts import SubagentPrompts
from runtend.hosts.codex.telling import OWN, Telling
from runtend.link.sessions.raw_events import RawNeeds

COMMAND = "item/commandExecution/requestApproval"
ELICITATION = "mcpServer/elicitation/request"
QUESTION = "item/tool/requestUserInput"
ALLOW_TOOL = 'Allow the shop MCP server to run tool "refund"?'
ANSWERED = RawNeeds(needs=None)


def ask_to_run(prompts, number, command, thread="main"):
    about = {"threadId": thread, "itemId": f"item-{number}", "command": f"/bin/bash -lc '{command}'", "cwd": "/shop"}
    prompts.requested(number, COMMAND, about)


def answer(prompts, number, thread="main"):
    prompts.notified("serverRequest/resolved", {"threadId": thread, "requestId": number})


@pytest.mark.parametrize(
    ("method", "about", "need"),
    [
        (
            COMMAND,
            {"command": "/bin/bash -lc 'git push'", "cwd": "/shop", "reason": "to publish"},
            RawNeeds(needs="permission", asked="git push", places=["/shop"]),
        ),
        (
            ELICITATION,
            {"serverName": "shop", "_meta": {"codex_approval_kind": "mcp_tool_call"}, "message": ALLOW_TOOL},
            RawNeeds(needs="permission", asked=ALLOW_TOOL),
        ),
        (
            ELICITATION,
            {"serverName": "shop", "_meta": None, "message": "Which order?"},
            RawNeeds(needs="answer", asked="shop: Which order?"),
        ),
        (
            QUESTION,
            {"questions": [{"id": "db", "question": "Which database?"}], "isBlocking": True},
            RawNeeds(needs="answer", asked="Which database?"),
        ),
    ],
)
def test_a_request_stands_until_it_is_resolved(method, about, need):
    prompts = DaemonPrompts()
    prompts.requested(0, method, about)
    assert prompts.shown.need == need
    answer(prompts, 0)
    assert prompts.shown is None


@pytest.mark.parametrize(
    ("method", "about"),
    [("item/tool/call", {"tool": "lookup"}), (QUESTION, {"questions": [{"question": "Tabs?"}], "isBlocking": False})],
)
def test_a_request_that_no_person_has_to_answer_is_no_prompt(method, about):
    prompts = DaemonPrompts()
    prompts.requested(0, method, about)
    assert prompts.shown is None


def test_a_patchs_prompt_names_the_files_of_its_item():
    prompts = DaemonPrompts()
    changes = [{"path": "/shop/a.py"}, {"path": "/etc/hosts"}]
    prompts.notified("item/started", {"item": {"type": "fileChange", "id": "patch", "changes": changes}})
    prompts.requested(2, "item/fileChange/requestApproval", {"itemId": "patch", "reason": None})
    assert prompts.shown.need.asked == "Edit /shop/a.py, /etc/hosts"
    assert prompts.shown.need.places == ["/shop/a.py", "/etc/hosts"]


def test_of_several_prompts_the_first_is_shown_and_then_the_newest():
    prompts = DaemonPrompts()
    for number, command in enumerate(["one", "two", "three"]):
        ask_to_run(prompts, number, command)
    shown = []
    for number in (0, 2, 1):
        shown.append(prompts.shown.need.asked)
        answer(prompts, number)
    assert shown == ["one", "three", "two"]


def test_only_the_prompts_of_a_sessions_own_subagents_stand():
    subagents = SubagentPrompts()
    ask_to_run(subagents, 0, "make", thread="ours")
    ask_to_run(subagents, 1, "make", thread="a neighbour's")
    subagents.sort_out(lambda thread: thread == "ours")
    assert list(subagents.standing()) == ["ours"]
    answer(subagents, 0, thread="ours")
    assert subagents.standing() == {}


def test_the_same_words_asked_again_are_a_new_prompt():
    telling = Telling()
    need = RawNeeds(needs="permission", asked="make")
    first = {OWN: CodexPrompt(need)}
    assert telling.news(first, "turn") == [need]
    assert telling.news(first, "turn") == []
    assert telling.news({OWN: CodexPrompt(need)}, "turn") == [ANSWERED, need]


def test_a_prompt_that_ended_with_its_turn_does_not_clear_that_turns_failure():
    telling = Telling()
    telling.news({OWN: CodexPrompt(RawNeeds(needs="permission"))}, "turn")
    assert telling.news({}, None) == []


def test_a_subagents_prompt_outlasts_its_parents_turn():
    telling = Telling()
    standing = {"child": CodexPrompt(RawNeeds(needs="permission"))}
    assert telling.news(standing, "turn") == [RawNeeds(needs="permission", subagent="child")]
    assert telling.news(standing, None) == []
    assert telling.news({}, None) == [RawNeeds(needs=None, subagent="child")]
