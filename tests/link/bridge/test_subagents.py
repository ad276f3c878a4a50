import pytest

from runtend.link.bridge.subagents import GONE_AFTER_S, Subagents
from runtend.link.sessions.raw_events import RawIdle, RawNeeds, RawSessionEnd, RawToolResult, RawTurnEnd

ASKS = RawNeeds(needs="permission", asked="make")
CALL = RawToolResult(tool="read")


@pytest.mark.parametrize("end", [RawNeeds(needs=None), RawNeeds(needs="failed"), RawTurnEnd(), RawSessionEnd()])
def test_a_prompt_is_passed_up_and_so_is_its_end_once(end):
    subagents = Subagents()
    assert subagents.hear("a", ASKS, 0) == RawNeeds(needs="permission", asked="make", subagent="a")
    assert subagents.hear("a", CALL, 1) is None
    assert subagents.hear("b", end, 2) is None
    assert subagents.hear("a", end, 3) == RawNeeds(needs=None, subagent="a")
    assert subagents.hear("a", end, 4) is None


def test_a_subagent_runs_until_its_turn_ends_or_it_is_long_unheard():
    subagents = Subagents()
    subagents.hear("a", CALL, 0)
    assert subagents.are_running(60)
    assert not subagents.are_running(GONE_AFTER_S)
    subagents.hear("a", RawTurnEnd(), 70)
    subagents.hear("a", RawIdle(), 70)
    assert not subagents.are_running(80)
    subagents.hear("b", ASKS, 90)
    assert subagents.are_running(90 + GONE_AFTER_S)
