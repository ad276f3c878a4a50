"""What a session waits for its person to do: to answer a prompt, to revive a dead turn, or to look at a result."""

from dataclasses import dataclass, field

from runtend.protocol.events import Milestone, Needs, Said, Seconds, SessionEvent, Timestamp, ToolResult, TurnEnd
from runtend.protocol.status import LONG_TURN_S, FinishedTurn, OpenNeed
from runtend.text.display import brief

OWN = ""  # Stands for the session itself, among the ids of its subagents.
KEPT_NEEDS = 32
KEPT_REPLY_CHARS = 200


@dataclass
class Person:
    needs: dict[str, OpenNeed] = field(default_factory=dict)  # By who has each, the oldest first.
    waited_s: Seconds = 0  # For how long, in all, the session's own needs have stopped its work.
    present_at: Timestamp | None = None  # When the person last spoke, answered or looked.
    turn_began: Timestamp | None = None
    reply: str = ""  # The agent's latest words in this turn.
    finished: FinishedTurn | None = None

    @property
    def need(self) -> OpenNeed | None:
        """The need that has waited longest."""
        return next(iter(self.needs.values()), None)

    @property
    def holds_up_the_work(self) -> bool:
        return OWN in self.needs

    def hear(self, event: SessionEvent, *, has_work_running: bool) -> None:
        match event:
            case Needs():
                self._set_need(event)
            case Said(type="user_message"):
                self._work(event.at)
                self.present_at = event.at
                self.reply = ""
            case Said():
                self._work(event.at)
                self.reply = brief(event.text, KEPT_REPLY_CHARS)
            case ToolResult(cancelled=False):
                self._work(event.at)
            case TurnEnd():
                self._end_turn(event, has_work_running)
            case Milestone(type="looked"):
                self._look(event.at)
            case Milestone(type="session_end"):
                self.needs = {}
                self.turn_began = None
                self._look(event.at)

    def _set_need(self, event: Needs) -> None:
        who = event.subagent or OWN
        before = self.needs.get(who)
        if before and (before.kind, before.asked) == (event.needs, event.asked):
            return

        if before:
            del self.needs[who]
            self.present_at = event.at
        if event.needs and len(self.needs) < KEPT_NEEDS:
            self.needs[who] = OpenNeed(kind=event.needs, since=event.at, asked=event.asked)

    def _work(self, at: Timestamp) -> None:
        """Note that a turn is under way. That ends no prompt, since other calls may run beside the one that asks."""
        self.turn_began = self.turn_began or at
        self.finished = None
        if self._has_failed():
            del self.needs[OWN]

    def _end_turn(self, event: TurnEnd, has_work_running: bool) -> None:
        began = self.turn_began
        self.turn_began = None
        if self._has_failed():
            return
        self.needs.pop(OWN, None)  # A prompt ends with its turn. A subagent in the background may go on asking.
        if began is None:
            return

        worked_s = event.at - max(began, self.present_at or began)
        awaited = worked_s > LONG_TURN_S and not event.cancelled and not has_work_running
        self.finished = FinishedTurn(at=event.at, worked_s=worked_s, reply=self.reply, awaited=awaited)

    def _look(self, at: Timestamp) -> None:
        self.present_at = at
        if self.finished:
            self.finished = self.finished.model_copy(update={"awaited": False})

    def _has_failed(self) -> bool:
        return OWN in self.needs and self.needs[OWN].kind == "failed"
