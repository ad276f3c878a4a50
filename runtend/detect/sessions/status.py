"""A session's supervision, as status shows it."""

from runtend.detect.findings import Finding
from runtend.detect.sessions.decide import Gate, cooldown_left, gate
from runtend.detect.sessions.rules.failure_streak import FailureStreak, streak
from runtend.detect.sessions.state import Session
from runtend.protocol.events import Timestamp
from runtend.protocol.session_card import SessionCard
from runtend.protocol.settings import Settings
from runtend.protocol.status import SteerStatus, StepStatus, Supervision
from runtend.text.display import brief, clip_call

SHOWN_STEPS = 20


def supervision(session: Session, settings: Settings, now: Timestamp, *, host_judges: bool = False) -> Supervision:
    supervisor = settings.supervisor
    state = gate(session, supervisor, now)
    if state is Gate.OPEN:
        held_back = None
    else:
        held_back = state.value

    return Supervision(
        state=session.activity,
        last_event_at=session.now or None,
        events=session.events,
        tokens=session.tokens,
        failure_streak=len(streak(session.progress.steps, FailureStreak.settings_in(supervisor))),
        stalled_turns=session.todos.stalled_turns,
        open_todos=len(session.todos.open_items),
        findings=[_describe(finding) for finding in session.findings(supervisor)],
        steers_left=max(supervisor.max_steers - len(session.steers), 0),
        cooldown_s=cooldown_left(session, supervisor, now),
        held_back=held_back,
        steers=[
            SteerStatus(id=steer.id, kind=steer.kind, summary=steer.summary, at=steer.at, outcome=steer.outcome)
            for steer in session.steers
        ],
        judge_tokens=session.judge_tokens,
        harvests=session.memory.harvests,
        lessons=session.memory.stored,
        unavailable=_unavailable(session, settings, host_judges or settings.judge.is_the_monitors),
        steps=[
            StepStatus(at=step.at, failed=step.blocked, text=step.describe()) for step in session.steps[-SHOWN_STEPS:]
        ],
    )


def card(session: Session) -> SessionCard:
    outcomes = [steer.outcome for steer in session.steers]
    requested_at = None
    if session.spoken_to:
        requested_at, _ = session.spoken_to
    return SessionCard(
        state=session.activity,
        last_event_at=session.now or None,
        stuck=session.stuck,
        outcomes=outcomes,
        request=brief(session.request, 120),
        tokens=session.tokens,
        requested_at=requested_at,
        doing=brief(_doing(session), 120),
        trouble=brief(session.trouble, 200),
        evidence=clip_call(session.evidence, 200),
        stuck_since=session.stuck_since,
        need=session.person.need,
        finished=session.person.finished,
    )


def _doing(session: Session) -> str:
    if session.activity != "working":
        return ""
    for status, text in session.todos.items:
        if status == "in_progress":
            return text
    if session.progress.steps:
        latest = session.progress.steps[-1]
        return f"{latest.tool}: {latest.shown}"
    return ""


def _describe(finding: Finding) -> str:
    return f"{finding.kind} ({finding.strength.name.lower()}): {finding.summary}"


def _unavailable(session: Session, settings: Settings, has_judge: bool) -> dict[str, str]:
    """Return what supervision has to do without, each with the reason."""
    reasons = {}
    if not has_judge:
        reasons["judge"] = "none is set, so rules work alone"
    elif session.advice and session.advice.verdict.failure:
        reasons["judge"] = session.advice.verdict.failure
    if not session.exit_codes:
        reasons["exit_codes"] = "none seen, so failures are read from the output"
    if not session.todos.items:
        reasons["todo_list"] = "none written, so a stalled list cannot be seen"
    if not settings.memory.enabled:
        reasons["memory"] = "switched off"
    if session.missed:
        reasons["events"] = f"{session.missed} were dropped on the way"
    if session.fault:
        reasons["rules"] = f"they failed inside the monitor ({session.fault}) and started afresh"

    for rule in session.detection.rules:
        if not rule.settings_in(settings.supervisor).enabled:
            reasons[rule.NAME] = "switched off"
    return reasons
