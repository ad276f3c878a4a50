"""What the live rules would have told a past session, and for how long it then stayed stuck."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from runtend.cli.replay.session import SavedEvent
from runtend.cli.review.stretch import Stretch
from runtend.cli.review.waits import PastWait
from runtend.detect.sessions.cost import Cost, of_loop
from runtend.detect.sessions.decide import decide
from runtend.detect.sessions.fold import apply
from runtend.detect.sessions.rules.false_claim import FalseClaim
from runtend.detect.sessions.state import Session
from runtend.protocol.events import Needs, Seconds, Timestamp
from runtend.protocol.messages import Message
from runtend.protocol.mutes import Mutes
from runtend.protocol.settings import Settings

AWAY_S = 900  # A longer gap between two events is the person's absence, and no cost of a loop.
# Every loop counts in a review, however soon it follows another. A limit that the user has set is no loop.
_EVERY_LOOP = {"max_steers": 1000, "cooldown_s": 0, "min_events": 0, "max_tokens": 0, "max_minutes": 0}


@dataclass
class PastSteer:
    message: Message
    line: int
    at: Timestamp
    seconds: Seconds = 0
    tokens: int = 0

    @property
    def is_about_a_loop(self) -> bool:
        return self.message.cause != FalseClaim.NAME

    def as_stretch(self, kind: str) -> Stretch:
        told = self.message
        return Stretch(kind, told.cause, told.summary, told.evidence, self.line, self.at, self.seconds, self.tokens)


def steers_of(events: Sequence[SavedEvent], waits: Sequence[PastWait], settings: Settings) -> list[PastSteer]:
    rules_alone = Settings(supervisor=settings.supervisor.model_copy(update=_EVERY_LOOP))
    session = Session("review")
    steers = []
    loop = None
    for event, line in _with_waits(events, waits):
        gap_s = min(max(event.at - session.now, 0), AWAY_S)
        if session.person.holds_up_the_work:
            gap_s = 0
        apply(session, event, rules_alone.supervisor)
        messages = decide(session, rules_alone, "observe", Mutes()).send

        if loop and session.stuck and event.type != "user_message":
            loop.seconds += gap_s
            loop.tokens += event.tokens
        else:
            loop = None

        for message in messages:
            steer = PastSteer(message, line, event.at)
            if not steer.is_about_a_loop:
                steers.append(steer)
            elif not loop:
                cost = of_loop(session, message.evidence) or Cost(0, 0)
                loop = PastSteer(message, line, event.at, *cost)
                steers.append(loop)
    return steers


def _with_waits(events: Sequence[SavedEvent], waits: Sequence[PastWait]) -> Iterator[SavedEvent]:
    """Put in the needs that a live session would have reported, so that time at a prompt is not a loop's."""
    unreported = deque(sorted((wait for wait in waits if wait.call), key=lambda wait: wait.ended))
    now: Timestamp = 0
    for saved in events:
        while unreported and unreported[0].ended <= saved.event.at:
            wait = unreported.popleft()
            yield SavedEvent(Needs(session="review", at=max(wait.began, now), needs=wait.need), wait.line)
            now = max(wait.ended, now)
            yield SavedEvent(Needs(session="review", at=now, needs=None), wait.line)
        yield saved
        now = saved.event.at
