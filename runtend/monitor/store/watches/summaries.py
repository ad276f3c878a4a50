"""Turns stored records into what a list shows of them."""

from runtend.monitor.store.watches.records import SessionRecord, WatchRecord
from runtend.protocol.events import Mode, Timestamp
from runtend.protocol.status import SessionSummary, WatchSummary


def watch_summary(record: WatchRecord, default_mode: Mode, now: Timestamp) -> WatchSummary:
    spec = record.spec
    card = record.card
    behind_s = now - min(record.due_at or now, record.unread_since or now)
    state, detail = card.as_of_now(now - record.contact_at, behind_s)
    expected_end_at = None
    if state == card.health and card.expected_end_at and card.expected_end_at > now:
        expected_end_at = card.expected_end_at  # Otherwise it is overdue, or the card is out of date.
    return WatchSummary(
        id=spec.watch,
        owner=record.owner,
        session=spec.session,
        purpose=spec.purpose,
        command=spec.command,
        machine=spec.machine,
        job=spec.job,
        pid=spec.pid,
        mode=record.mode or default_mode,
        health=state,
        health_detail=detail,
        outcome=card.outcome,
        exit_code=card.exit_code,
        started_at=spec.at,
        last_output_at=card.last_output_at,
        next_check_at=record.due_at,
        name=spec.purpose or spec.command or spec.scheduler or card.source,
        project=record.project,
        scheduler=spec.scheduler,
        trouble_since=card.trouble_since,
        ended_at=record.ended_at,
        unnoticed=record.unnoticed,
        seen=record.seen,
        mutes=record.mutes,
        foreground=spec.foreground,
        got_away=spec.got_away,
        cause=card.cause,
        last_line=card.last_line,
        progress=card.progress,
        expected_end_at=expected_end_at,
    )


def session_summary(record: SessionRecord, default_mode: Mode, now: Timestamp) -> SessionSummary:
    session = record.opened
    summary = SessionSummary(
        id=session.session,
        owner=record.owner,
        host=session.host,
        machine=session.machine,
        cwd=session.cwd,
        mode=record.mode or default_mode,
        opened_at=session.at,
        project=session.project,
        parent=session.parent,
        subagent=session.subagent,
        supervised=session.supervised,
        activity=record.card,
        mutes=record.mutes,
        state=record.condition(now),
        contact_at=record.contact_at,
        seen=record.seen,
        terminal=session.terminal,
    )

    need = record.card and record.card.need
    if not need or summary.state != "blocked":  # With its link gone, nobody knows whether it has been answered.
        return summary
    return summary.model_copy(update={"needs": need.kind, "needs_since": need.since, "asked": need.asked})
