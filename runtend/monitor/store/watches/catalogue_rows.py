"""The row that the catalogue keeps for a watch or a session, and the states that a list can be narrowed to."""

from typing import NamedTuple

from runtend.detect.jobs.health import BAD_ENDS
from runtend.monitor.store.refs import make_ref, session_stream
from runtend.monitor.store.watches.records import SessionRecord, WatchRecord
from runtend.protocol.attention import QUIET_AT_START_S
from runtend.protocol.events import Timestamp
from runtend.protocol.status import SILENT_AFTER_S

STILL_RUNNING = 1e18  # As a watch's `until`, it sorts a live watch before any that has ended.
SEARCHED_CHARS = 300
SEARCHED_DETAIL_CHARS = 200

# These are the SQL conditions of the states that are more than one value of the column `state`.
_TROUBLED = "'trouble', 'lost_contact', 'monitor_failing', 'judge_failing', 'blind', 'unnoticed'"
_JUST_BEGAN = f"began >= :now - {QUIET_AT_START_S}"
_IS_SILENT = f"until < :now - {SILENT_AFTER_S}"
WATCH_STATES = {
    "attention": f"state IN ({_TROUBLED}, 'starting') AND NOT (state = 'starting' AND {_JUST_BEGAN})",
    "running": f"until = {STILL_RUNNING}",
    "ok": f"until = {STILL_RUNNING} AND (state = 'ok' OR state = 'starting' AND {_JUST_BEGAN})",
    "finished": f"until < {STILL_RUNNING}",
    "failed": "state IN ('failed', 'unnoticed')",
}
SESSION_STATES = {
    "attention": f"(state = 'stuck' OR state = 'working' AND {_IS_SILENT})",
    "working": f"state = 'working' AND until >= :now - {SILENT_AFTER_S}",
    "stuck": f"state = 'stuck' AND until >= :now - {SILENT_AFTER_S}",
    "silent": f"state IN ('working', 'stuck') AND {_IS_SILENT}",
}


class CatalogueRow(NamedTuple):
    ref: str
    kind: str
    owner: str
    project: str
    state: str
    began: Timestamp
    until: Timestamp  # This is a watch's end, or a session's last event.
    public: str  # Any member may search this text.
    text: str  # Only the owner and admins may search this one.


def watch_row(record: WatchRecord) -> CatalogueRow:
    spec = record.spec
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
        state=_watch_state(record),
        began=spec.at,
        until=record.ended_at or STILL_RUNNING,
        public=public.casefold(),
        text=" ".join([public, *private]).casefold(),
    )


def _watch_state(record: WatchRecord) -> str:
    card = record.card
    if card.outcome:
        if record.unnoticed:
            return "unnoticed"
        if card.outcome in BAD_ENDS:
            return "failed"
        return card.outcome

    if card.lost:
        return "lost_contact"
    if card.health != "no_readable_output":
        return card.health
    if card.last_output_at is not None:
        return "blind"
    if record.spec.scheduler:
        return "ok"  # It is waiting in the scheduler's queue.
    return "starting"


def session_row(record: SessionRecord) -> CatalogueRow:
    opened = record.opened
    card = record.card
    words = [record.owner, opened.session, opened.host, opened.machine, opened.cwd, opened.project]
    state = "idle"
    until = opened.at
    if card:
        words.append(card.request)
        state = card.condition(card.last_event_at or 0)
        until = card.last_event_at or opened.at

    return CatalogueRow(
        ref=session_stream(record.owner, opened.session),
        kind="session",
        owner=record.owner,
        project=opened.project,
        state=state,
        began=opened.at,
        until=until,
        public="",
        text=" ".join(words).casefold(),
    )
