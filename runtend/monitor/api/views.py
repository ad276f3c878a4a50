"""Turns stored records into what status shows."""

from runtend.detect.jobs.history.earlier_runs import compare
from runtend.detect.jobs.state import Incident, Watch
from runtend.monitor.store.watches.records import SessionRecord, WatchRecord
from runtend.protocol.checks import Check
from runtend.protocol.events import Mode, Timestamp
from runtend.protocol.status import (
    IncidentStatus,
    MessageStatus,
    Series,
    SessionSummary,
    SourceStatus,
    TeamWatch,
    WatchStatus,
    WatchSummary,
)

SHOWN_LINES = 20


def watch_summary(record: WatchRecord, default_mode: Mode, now: Timestamp) -> WatchSummary:
    spec = record.spec
    card = record.card
    behind_s = now - min(record.due_at or now, record.unread_since or now)
    state, detail = card.as_of_now(now - record.contact_at, behind_s)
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
        mutes=record.mutes,
    )


def team_watch(summary: WatchSummary) -> TeamWatch:
    """Return the few fields of a watch that every member may see."""
    return TeamWatch.model_validate(summary, from_attributes=True)


def watch_status(
    summary: WatchSummary, watch: Watch, checks: list[Check], messages: list[MessageStatus], now: Timestamp
) -> WatchStatus:
    incidents = list(watch.incidents)
    if watch.last_incident:
        incidents.append(watch.last_incident)
    sampled_at = None
    if watch.current_sample:
        sampled_at = watch.wall_time(watch.sampled)

    return WatchStatus(
        **dict(summary),
        sources=_sources(watch),
        gaps=watch.gaps,
        skipped_bytes=watch.skipped_bytes,
        incidents=[_incident(watch, incident) for incident in incidents],
        series=_series(watch),
        sample=watch.current_sample,
        sampled_at=sampled_at,
        scheduled=watch.scheduled,
        baseline=compare(watch, now),
        checks_made=watch.checks_made,
        consecutive_failures=watch.check_failures,
        judge_tokens=watch.advice.tokens,
        stoppable=watch.spec.stop_to is not None,
        checks=checks,
        messages=messages,
        tail=watch.tail.lines[-SHOWN_LINES:],
    )


def _sources(watch: Watch) -> list[SourceStatus]:
    return [
        SourceStatus(
            name=name,
            condition=source.condition,
            detail=source.detail,
            lines=source.lines,
            skipped_bytes=source.skipped_bytes,
        )
        for name, source in watch.sources.items()
    ]


def _incident(watch: Watch, incident: Incident) -> IncidentStatus:
    until = None
    closed_by = None
    if incident.closed is not None:
        until = watch.wall_time(incident.closed)
        closed_by = incident.closed_by
    return IncidentStatus(
        kind=incident.finding.kind,
        summary=incident.finding.summary,
        since=watch.wall_time(incident.finding.since),
        until=until,
        open=incident.closed is None,
        closed_by=closed_by,
        evidence=incident.finding.evidence,
        message=incident.message,
    )


def _series(watch: Watch) -> Series:
    return Series(
        name=watch.chart.name,
        points=[(watch.wall_time(at), value) for at, value in watch.chart.points],
        non_finite=[watch.wall_time(at) for at in watch.chart.non_finite],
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
