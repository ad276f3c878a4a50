"""Stored records as status shows them."""

from runtend.core.events import Mode, SessionOpened, Timestamp
from runtend.core.jobs.checks import Check
from runtend.core.jobs.endings import ending
from runtend.core.jobs.health import health
from runtend.core.jobs.state import Watch
from runtend.core.status import IncidentStatus, MessageStatus, SessionSummary, SourceStatus, WatchStatus, WatchSummary
from runtend.store.records import WatchRecord

SHOWN_LINES = 20


def watch_summary(record: WatchRecord, default_mode: Mode, now: Timestamp) -> WatchSummary:
    watch, spec = record.watch, record.watch.spec
    behind_s = now - min(record.due_at or now, record.unread_since or now)
    state, detail = health(watch, now - record.contact_at, behind_s)
    return WatchSummary(
        id=spec.watch,
        session=spec.session,
        purpose=spec.purpose,
        command=spec.command,
        machine=spec.machine,
        job=spec.job,
        pid=spec.pid,
        mode=record.mode or default_mode,
        health=state,
        health_detail=detail,
        outcome=ending(watch.ended).outcome if watch.ended else None,
        exit_code=watch.ended.exit_code if watch.ended else None,
        started_at=spec.at,
        last_output_at=None if watch.last_output is None else watch.wall_time(watch.last_output),
        next_check_at=record.due_at,
    )


def watch_status(
    summary: WatchSummary, watch: Watch, checks: list[Check], messages: list[MessageStatus]
) -> WatchStatus:
    incidents = [*watch.incidents, *filter(None, [watch.last_incident])]
    return WatchStatus(
        **dict(summary),
        sources=[
            SourceStatus(
                name=name, condition=s.condition, detail=s.detail, lines=s.lines, skipped_bytes=s.skipped_bytes
            )
            for name, s in watch.sources.items()
        ],
        gaps=watch.gaps,
        skipped_bytes=watch.skipped_bytes,
        incidents=[
            IncidentStatus(
                kind=incident.finding.kind,
                summary=incident.finding.summary,
                since=watch.wall_time(incident.finding.since),
                open=incident.closed is None,
                evidence=incident.finding.evidence,
                message=incident.message,
            )
            for incident in incidents
        ],
        checks_made=watch.checks_made,
        consecutive_failures=watch.check_failures,
        judge_tokens=watch.opinion.tokens,
        stoppable=watch.spec.stop_to is not None,
        checks=checks,
        messages=messages,
        tail=watch.tail.last_lines(SHOWN_LINES),
    )


def session_summary(session: SessionOpened, default_mode: Mode) -> SessionSummary:
    return SessionSummary(
        id=session.session,
        host=session.host,
        machine=session.machine,
        cwd=session.cwd,
        mode=session.mode or default_mode,
        opened_at=session.at,
        supervised=session.supervised,
    )
