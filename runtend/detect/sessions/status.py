"""A session's supervision, as status shows it."""

from runtend.detect.sessions.decide import Gate, cooldown_left, gate
from runtend.detect.sessions.rules.failure_streak import streak
from runtend.detect.sessions.state import Session
from runtend.protocol.events import Timestamp
from runtend.protocol.settings import Settings
from runtend.protocol.status import SessionCard, SteerStatus, StepStatus, Supervision
from runtend.text.display import brief

SHOWN_STEPS = 20


def supervision(session: Session, settings: Settings, now: Timestamp, *, host_judges: bool = False) -> Supervision:
    supervisor = settings.supervisor
    state = gate(session, supervisor, now)
    return Supervision(
        state=session.activity,
        last_event_at=session.now or None,
        events=session.events,
        tokens=session.tokens,
        failure_streak=len(streak(session.progress.steps, supervisor.failure_streak)),
        stalled_turns=session.todos.stalled_turns,
        open_todos=len(session.todos.open_items),
        findings=[f"{f.kind} ({f.strength.name.lower()}): {f.summary}" for f in session.findings(supervisor)],
        steers_left=max(supervisor.max_steers - len(session.steers), 0),
        cooldown_s=cooldown_left(session, supervisor, now),
        held_back=None if state is Gate.OPEN else state.value,
        steers=[
            SteerStatus(id=steer.id, kind=steer.kind, summary=steer.summary, at=steer.at, outcome=steer.outcome)
            for steer in session.steers
        ],
        judge_tokens=session.judge_tokens,
        harvests=session.memory.harvests,
        lessons=session.memory.stored,
        unavailable=_unavailable(session, settings, host_judges or settings.judge.is_the_monitors),
        steps=[StepStatus(at=s.at, failed=s.blocked, text=s.describe()) for s in session.steps[-SHOWN_STEPS:]],
    )


def card(session: Session) -> SessionCard:
    outcomes = [steer.outcome for steer in session.steers]
    return SessionCard(
        state=session.activity,
        last_event_at=session.now or None,
        stuck=session.stuck,
        outcomes=outcomes,
        request=brief(session.request, 120),
        tokens=session.tokens,
    )


def _unavailable(session: Session, settings: Settings, has_judge: bool) -> dict[str, str]:
    failure = session.advice and session.advice.verdict.failure
    reasons = {
        "judge": failure if has_judge else "none is set, so rules work alone",
        "exit_codes": not session.exit_codes and "none seen, so failures are read from the output",
        "todo_list": not session.todos.items and "none written, so a stalled list cannot be seen",
        "memory": not settings.memory.enabled and "switched off",
        "events": session.missed and f"{session.missed} were dropped on the way",
        "rules": session.fault and f"they failed inside the monitor ({session.fault}) and started afresh",
        **{name: "switched off" for name, rule in settings.supervisor.rules.items() if not rule.enabled},
    }
    return {name: str(reason) for name, reason in reasons.items() if reason}
