"""What a session waits for its person to do: to answer a prompt, to revive a dead turn, or to look at a result."""

from dataclasses import dataclass, field

from runtend.protocol.events import (
    Milestone,
    Missed,
    Needs,
    Said,
    Seconds,
    SessionEvent,
    Timestamp,
    ToolResult,
    TurnEnd,
)
from runtend.protocol.session_card import LONG_TURN_S, FinishedTurn, OpenNeed, RefutedClaim
from runtend.text.display import brief
from runtend.text.normalising.volatile import steady

OWN = ""  # Stands for the session itself, among the ids of its subagents.
KEPT_NEEDS = 32
KEPT_REPLY_CHARS = 200


@dataclass
class Turn:
    began: Timestamp
    waited_before_s: Seconds
    reply: str = ""  # The agent's latest words.


@dataclass
class Person:
    needs: dict[str, OpenNeed] = field(default_factory=dict)  # By who has each, the oldest first.
    waited_s: Seconds = 0  # For how long, in all, the session's own needs have stopped its work.
    # If one of these comes again before the agent has worked, it is the same need, and its person has heard of it.
    may_return: list[OpenNeed] = field(default_factory=list)
    turn: Turn | None = None
    finished: FinishedTurn | None = None

    @property
    def need(self) -> OpenNeed | None:
        """The need that has waited longest."""
        return next(iter(self.needs.values()), None)

    @property
    def holds_up_the_work(self) -> bool:
        return OWN in self.needs

    def hear(self, event: SessionEvent, *, jobs_are_running: bool) -> None:
        match event:
            case Needs():
                self._set_need(event)
            case Said(type="user_message"):
                self._take_request(event.at)
            case Said():
                self._work(event.at).reply = brief(event.text, KEPT_REPLY_CHARS)
            case ToolResult(cancelled=False):
                self._work(event.at)
            case TurnEnd():
                self._end_turn(event, jobs_are_running or event.subagents_are_running)
            case Milestone(type="looked"):
                self._look()
            case Milestone(type="session_end"):
                self.needs = {}
                self._forget_turn()
            case Milestone(type="reopened"):  # The new link reports whatever is still open.
                may_return = list(self.needs.values())
                self.needs = {}
                self._forget_turn()
                self.may_return = may_return
            case Missed():  # What was lost may have been a whole turn.
                self._forget_turn()

    def note_false_claim(self, claim: RefutedClaim) -> None:
        """Ask for a look at the turn that has just ended, however short it was."""
        if self.finished:
            self.finished = self.finished.model_copy(update={"awaited": True, "false_claim": claim})

    def _set_need(self, event: Needs) -> None:
        who = event.subagent or OWN
        if _is_same(self.needs.get(who), event):
            return
        self.needs.pop(who, None)
        if not event.needs or len(self.needs) >= KEPT_NEEDS:
            return

        need = OpenNeed(kind=event.needs, since=event.at, asked=event.asked)
        for earlier in self.may_return:
            if _is_same(earlier, event):
                need = earlier
        self.needs[who] = need

        if need.kind == "failed":
            self.may_return = [need]  # A timer may prompt the agent all night, and each turn die of the same error.
            self.finished = None

    def _take_request(self, at: Timestamp) -> None:
        """Count the turn from here: the person was just there, and the turn before may have had no end."""
        self.may_return = [need for need in self.may_return if need.kind == "failed"]
        self.turn = None
        self._go_on(at)

    def _work(self, at: Timestamp) -> Turn:
        self.may_return = []
        return self._go_on(at)

    def _go_on(self, at: Timestamp) -> Turn:
        """Note that a turn is under way. That ends no prompt, since other calls may run beside the one that asks."""
        if self._has_failed():
            del self.needs[OWN]
        self.finished = None
        self.turn = self.turn or Turn(at, self.waited_s)
        return self.turn

    def _end_turn(self, event: TurnEnd, work_goes_on: bool) -> None:
        turn = self.turn
        self.turn = None
        if self._has_failed():
            return
        self.needs.pop(OWN, None)  # A prompt ends with its turn. A subagent in the background may go on asking.
        if not turn:
            return

        worked_s = event.at - turn.began - (self.waited_s - turn.waited_before_s)
        if event.awake_s is not None:
            worked_s = min(worked_s, event.awake_s)
        awaited = worked_s > LONG_TURN_S and not event.cancelled and not work_goes_on
        self.finished = FinishedTurn(at=event.at, worked_s=worked_s, reply=turn.reply, awaited=awaited)
        if work_goes_on and not event.cancelled:
            self.turn = turn  # Its jobs or subagents will wake the agent, which then goes on with it.

    def _look(self) -> None:
        if self.finished:
            self.finished = self.finished.model_copy(update={"awaited": False})

    def _forget_turn(self) -> None:
        if self._has_failed():
            del self.needs[OWN]
        self.may_return = []
        self.turn = None
        self._look()

    def _has_failed(self) -> bool:
        return OWN in self.needs and self.needs[OWN].kind == "failed"


def _is_same(need: OpenNeed | None, event: Needs) -> bool:
    if not need or need.kind != event.needs:
        return False
    if need.kind == "failed":  # An error often has its request's id in it.
        return steady(need.asked, failed=True) == steady(event.asked, failed=True)
    return need.asked == event.asked
