"""The row that the catalogue keeps for a watch or a session, and the states that a list can be narrowed to.

A row holds what `protocol/attention.py` says of it, and when to ask again. So no rule of attention is written in SQL.
"""

from dataclasses import replace
from typing import NamedTuple

from runtend.detect.jobs.health import BAD_ENDS
from runtend.monitor.store.refs import make_ref, session_stream
from runtend.monitor.store.watches.records import SessionRecord, WatchRecord
from runtend.monitor.store.watches.summaries import session_summary, watch_summary
from runtend.protocol.attention import Urgency, is_yet_to_print, next_change, standing_of
from runtend.protocol.events import Mode, Timestamp
from runtend.protocol.session_card import SessionCard
from runtend.protocol.status import WatchSummary
from runtend.protocol.wording.phrases import NEEDS

STILL_RUNNING = 1e18  # As a watch's `until`, it sorts a live watch before any that has ended.
SEARCHED_CHARS = 300
SEARCHED_DETAIL_CHARS = 200
ANY_MODE: Mode = "observe"  # No row depends on it.

# These are the SQL conditions of the states that are not a value of the column `state`.
NEEDS_ATTENTION = f"urgency < {Urgency.BUSY:d}"
SESSION_STATES = {"attention": NEEDS_ATTENTION}
WATCH_STATES = {
    "attention": NEEDS_ATTENTION,
    "running": f"until = {STILL_RUNNING}",
    "finished": f"until < {STILL_RUNNING}",
}


class CatalogueRow(NamedTuple):
    ref: str
    kind: str
    owner: str
    project: str
    state: str
    urgency: int
    place: float  # Among the rows of the same urgency, the lowest is first.
    good_until: Timestamp | None  # After this, time alone may have made the row wrong.
    began: Timestamp
    until: Timestamp  # This is a watch's end, or a session's last event.
    public: str  # Any member may search this text.
    text: str  # Only the owner and admins may search this one.


def watch_row(record: WatchRecord, now: Timestamp) -> CatalogueRow:
    spec = record.spec
    watch = watch_summary(_as_digested(record, now), ANY_MODE, now)
    urgency, place = standing_of(watch, now).rank
    public = f"{record.owner} {spec.purpose[:SEARCHED_CHARS]}"
    private = [
        record.project,
        spec.watch,
        spec.command[:SEARCHED_CHARS],
        spec.machine,
        spec.cwd,
        spec.scheduler,
        record.card.source,
        record.card.detail[:SEARCHED_DETAIL_CHARS],
    ]
    return CatalogueRow(
        ref=make_ref(record.owner, spec.watch),
        kind="watch",
        owner=record.owner,
        project=record.project,
        state=_watch_state(watch, now),
        urgency=urgency,
        place=place,
        good_until=next_change(watch, now),
        began=spec.at,
        until=record.ended_at or STILL_RUNNING,
        public=public.casefold(),
        text=" ".join([public, *private]).casefold(),
    )


def _as_digested(record: WatchRecord, now: Timestamp) -> WatchRecord:
    """Leave out how late the link and the workers are just now, since nothing would correct the row afterwards."""
    if record.card.lost:
        contact_at = 0.0
    else:
        contact_at = now
    return replace(record, contact_at=contact_at, due_at=None, unread_since=None)


def _watch_state(watch: WatchSummary, now: Timestamp) -> str:
    if watch.outcome in BAD_ENDS:
        return "failed"
    if is_yet_to_print(watch, now):
        return "ok"
    return watch.outcome or watch.health


def session_row(record: SessionRecord, now: Timestamp) -> CatalogueRow:
    opened = record.opened
    session = session_summary(record, ANY_MODE, now)
    urgency, place = standing_of(session, now).rank
    words = [record.owner, opened.session, opened.host, opened.machine, opened.cwd, opened.project]
    until = opened.at
    if record.card:
        words += _words_on(record.card)
        until = record.card.last_event_at or opened.at

    return CatalogueRow(
        ref=session_stream(record.owner, opened.session),
        kind="session",
        owner=record.owner,
        project=opened.project,
        state=session.state,
        urgency=urgency,
        place=place,
        good_until=next_change(session, now),
        began=opened.at,
        until=until,
        public="",
        text=" ".join(words).casefold(),
    )


def _words_on(card: SessionCard) -> list[str]:
    words = [card.request]
    if card.stuck:
        words += ["stuck", card.stuck, card.trouble, card.evidence]
    if card.need:
        words += [NEEDS[card.need.kind], card.need.asked]
    if card.finished:
        words.append(card.finished.reply)
    return words
