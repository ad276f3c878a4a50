"""What needs a person, and in which order. `top`, `status` and the dashboard all list by this."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple, TypeVar

from runtend.protocol.checks import LOST_AFTER_S
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.session_card import SILENT_AFTER_S, SessionCard
from runtend.protocol.status import SessionSummary, WatchSummary

QUIET_AT_START_S = 60  # A job that has printed nothing needs attention only after this long.
LOST_MATTERS_S = 24 * 3600  # A session that vanished in mid-turn is news the next morning, but not all week.

Listed = SessionSummary | WatchSummary
SomeListed = TypeVar("SomeListed", bound=Listed)


class Urgency(IntEnum):
    BLOCKED = 0  # An agent stands still until its person acts.
    TROUBLE = 1  # An agent is stuck, or a job is going wrong.
    RESULT = 2  # A job has failed or a long turn has finished, and nobody has looked.
    UNKNOWN = 3  # Work was going on, and we can no longer see how it does.
    BUSY = 4
    IDLE = 5
    OVER = 6


class Standing(NamedTuple):
    urgency: Urgency
    since: Timestamp

    @property
    def needs_attention(self) -> bool:
        return self.urgency < Urgency.BUSY

    @property
    def rank(self) -> tuple[Urgency, float]:
        """The key to sort by. The agent that has been blocked for longest is first, and otherwise the latest news."""
        if self.urgency is Urgency.BLOCKED:
            return self.urgency, self.since
        return self.urgency, -self.since


def in_order(listed: Iterable[SomeListed], now: Timestamp) -> list[SomeListed]:
    return sorted(listed, key=lambda one: standing_of(one, now).rank)


def standing_of(listed: Listed, now: Timestamp) -> Standing:
    if isinstance(listed, WatchSummary):
        return _of_watch(listed, now)
    if not listed.activity:
        return _of_unused_session(listed)

    standing = _of_session(listed, listed.activity, now)
    # A subagent's needs are shown as its parent's, and its parent deals with its end.
    is_parents_concern = listed.subagent and standing.urgency is not Urgency.TROUBLE
    if standing.needs_attention and (listed.seen or is_parents_concern):
        return Standing(_when_seen(listed), standing.since)
    return standing


def next_change(listed: Listed, now: Timestamp) -> Timestamp | None:
    """Return when time alone may next change its state or its standing. A job's lost contact comes as an event."""
    moments = []
    if isinstance(listed, WatchSummary):
        if is_yet_to_print(listed, now):
            moments.append(listed.started_at + QUIET_AT_START_S)
    elif listed.state != "ended":
        contact_at = listed.contact_at or listed.opened_at
        moments += [contact_at + LOST_AFTER_S, contact_at + LOST_MATTERS_S]
        if listed.state == "working" and listed.activity and listed.activity.last_event_at:
            moments.append(listed.activity.last_event_at + SILENT_AFTER_S)
    return min((moment for moment in moments if moment >= now), default=None)


def _of_watch(watch: WatchSummary, now: Timestamp) -> Standing:
    if watch.health == "ended":
        ended_at = watch.ended_at or now
        if watch.unnoticed:
            return Standing(Urgency.RESULT, ended_at)
        return Standing(Urgency.OVER, ended_at)
    # A failing judge is the monitor's trouble, and would put every healthy job on the list at once.
    if watch.seen or watch.health in ("ok", "judge_failing") or is_yet_to_print(watch, now):
        return Standing(Urgency.BUSY, watch.started_at)
    if watch.health == "trouble":
        return Standing(Urgency.TROUBLE, watch.trouble_since or watch.started_at)
    if _is_an_agents_silent_command(watch):
        return Standing(Urgency.BUSY, watch.started_at)
    return Standing(Urgency.UNKNOWN, watch.last_output_at or watch.started_at)


def _is_an_agents_silent_command(watch: WatchSummary) -> bool:
    """Many print only at their end, such as a type check. One that hangs is trouble, and is listed as that."""
    is_an_agents = bool(watch.job) or watch.got_away
    return is_an_agents and watch.health == "no_readable_output" and watch.last_output_at is None


def is_yet_to_print(watch: WatchSummary, now: Timestamp) -> bool:
    if watch.health != "no_readable_output" or watch.last_output_at is not None:
        return False
    return bool(watch.scheduler) or now - watch.started_at < QUIET_AT_START_S


def _of_unused_session(session: SessionSummary) -> Standing:
    if session.state == "lost_contact":
        return Standing(Urgency.OVER, session.contact_at or session.opened_at)
    return Standing(Urgency.IDLE, session.opened_at)


def _of_session(session: SessionSummary, card: SessionCard, now: Timestamp) -> Standing:
    last_event_at = card.last_event_at or session.opened_at
    contact_at = session.contact_at or last_event_at
    match session.state:
        case "blocked":
            return Standing(Urgency.BLOCKED, session.needs_since or last_event_at)
        case "stuck":
            return Standing(Urgency.TROUBLE, card.stuck_since or last_event_at)
        case "finished" if card.finished:
            return Standing(Urgency.RESULT, card.finished.at)
        case "lost_contact" if _is_missed(card, now - contact_at):
            return Standing(Urgency.UNKNOWN, contact_at)
        case "lost_contact" | "ended":
            return Standing(Urgency.OVER, last_event_at)
        case "working" | "silent":  # Silence may be a long command or a subagent's work, so it calls nobody.
            return Standing(Urgency.BUSY, card.requested_at or session.opened_at)
        case _:
            return Standing(Urgency.IDLE, last_event_at)


def _is_missed(card: SessionCard, unheard_s: Seconds) -> bool:
    """Return whether a session's lost link needs attention. One that was stuck has not been seen to recover."""
    if card.state != "working":
        return False
    return card.stuck_since is not None or unheard_s <= LOST_MATTERS_S


def _when_seen(session: SessionSummary) -> Urgency:
    if session.state == "lost_contact":
        return Urgency.OVER
    if session.state == "finished":
        return Urgency.IDLE
    return Urgency.BUSY
