"""The policy of the tool surface, without DSH."""

import pytest

from runtend.hosts.dsh.surface.plan import Offered, plan
from runtend.hosts.dsh.surface.signals import History, Signal
from runtend.protocol.settings import SurfaceSettings

TOOLS = ["bash", "read", "job_output", "watch_status", "memory_search", "workflow", "create_goal", "get_goal"]
SECTIONS = ["harness:identity", "tool:read", "tool:jobs", "tool:goal", "plan:policy", "runtend", "someone:else"]


def planned(*signals, history=None, preset="standard", **settings):
    settings = SurfaceSettings.model_validate({"enabled": True} | settings)
    history = history or History()
    for signal in signals:
        kind, _, text = signal.partition(":")
        history.hear(Signal(kind=kind, text=text), TOOLS, settings)
    return plan(Offered(preset=preset, tools=TOOLS, sections=SECTIONS), history, settings)


def visible(*signals, **settings):
    hidden = planned(*signals, **settings).hidden
    return [tool for tool in TOOLS if tool not in hidden]


def test_it_leaves_the_host_alone_when_off_or_for_another_preset():
    assert planned(enabled=False) is planned(preset="mine") is None


@pytest.mark.parametrize(
    ("promote_on", "by_call", "by_reply"),
    [("either", True, True), ("tool-call", True, False), ("assistant-message", False, True)],
)
def test_promotion(promote_on, by_call, by_reply):
    assert [visible(signal, promote_on=promote_on) != ["bash"] for signal in ("call", "reply")] == [by_call, by_reply]


def test_sections_follow_their_tools_and_strangers_are_kept():
    def kept(*signals, **settings):
        return [name for name in SECTIONS if name not in planned(*signals, **settings).dropped_sections]

    assert kept() == ["plan:policy", "someone:else"]
    assert kept("reply") == ["plan:policy", "runtend", "someone:else"]
    assert set(SECTIONS) - set(kept("reply", "unlock:read", suppress_sections=False)) == {"tool:goal"}


@pytest.mark.parametrize(
    ("text", "unlocked"),
    [("set a GOAL.", True), ("设一个goal吧", True), ("这是长期目标", True), ("goalkeeper", False), ("my_goal", False)],
)
def test_a_keyword_unlocks_its_family(text, unlocked):
    assert ("get_goal" in visible(f"user:{text}", lean=True, start_minimal=False)) == unlocked


def test_unlocking_only_adds():
    history = History()
    lean = {"lean": True, "start_minimal": False}
    assert "get_goal" in visible("unknown_tool:create_goal", history=history, **lean)
    assert "workflow" in visible(history=history, families={"workflow": {"hidden": False}}, **lean)
    assert visible(history=history, **lean) == TOOLS


def test_a_tool_that_we_name_is_there_but_not_one_that_a_quoted_log_names():
    assert visible("ours:[runtend] steer: read on\n  | create_goal\nmemory_search may know") == [
        "bash",
        "memory_search",
    ]


def test_the_user_and_we_are_never_stripped():
    assert planned(strip=["user", "runtend", "skill-invocation", "skill-catalog"]).strip == ["skill-catalog"]
    assert planned("reply", restore_stripped=True).strip == []
