"""Decides when a person is told that their agents wait for them, and of which in one message."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from runtend.detect.escalation.alerts import Escalated
from runtend.protocol.attention import LOST_MATTERS_S
from runtend.protocol.events import Seconds, SessionOpened
from runtend.protocol.session_card import SessionCard

NEEDS_YOU = "needs_you"  # The name to mute these alerts by.

TOGETHER_S = 15  # Waits that began this close together share a message, which is sent when the last of them is due.
UNREAD_AGAIN_S = 2
LOOK_AGAIN_S = 15  # The settings may change meanwhile, and a link may come back.


@dataclass(frozen=True)
class WaitingSession:
    """A session that has waited for its person, and that they have not been told of everywhere."""

    id: str  # Its card's `wait`, when the wait began.
    opened: SessionOpened
    card: SessionCard
    age_s: Seconds
    so_far: Escalated
    retry_in_s: Seconds  # It is above 0 while a destination that failed is left alone.
    unwanted: bool  # It is muted, or has been marked as seen.
    # In either of these cases, the person may have answered.
    link_is_gone: bool
    has_unread_events: bool


@dataclass
class TellingPlan:
    tell: list[WaitingSession] = field(default_factory=list)  # The longest wait is first.
    drop: list[WaitingSession] = field(default_factory=list)
    again_in_s: Seconds | None = None  # It is set if any wait is in neither list.


def plan(waits: Sequence[WaitingSession], delay_s: Seconds) -> TellingPlan:
    planned = TellingPlan()
    early = []
    delays = []
    for wait in sorted(waits, key=lambda wait: -wait.age_s):
        if not delay_s or wait.card.wait != wait.id:
            planned.drop.append(wait)
        elif wait.age_s < delay_s and not wait.card.false_claim:  # A person who is there would believe the claim.
            early.append(wait)
            delays.append(min(delay_s - wait.age_s, LOOK_AGAIN_S))
        elif wait.unwanted or (wait.link_is_gone and wait.age_s > LOST_MATTERS_S):
            planned.drop.append(wait)
        elif wait.link_is_gone:
            delays.append(LOOK_AGAIN_S)
        elif wait.has_unread_events:
            delays.append(UNREAD_AGAIN_S)
        elif wait.retry_in_s > 0:
            delays.append(wait.retry_in_s)
        else:
            planned.tell.append(wait)

    can_wait = not any(wait.card.false_claim for wait in planned.tell)
    if planned.tell and can_wait and any(_began_together(planned.tell[0], wait) for wait in early):
        planned.tell = []
    planned.again_in_s = min(delays, default=None)
    return planned


def _began_together(first: WaitingSession, later: WaitingSession) -> bool:
    return not later.unwanted and first.age_s - later.age_s <= TOGETHER_S
