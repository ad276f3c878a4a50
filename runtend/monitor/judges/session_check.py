"""One check of a session: the judge's word on what a rule suspects."""

from collections.abc import Callable
from functools import partial

from runtend.detect.sessions.observations.steps import StepRecord
from runtend.detect.sessions.state import Session
from runtend.monitor.judges.consult import Allowance, BusyError, consult
from runtend.monitor.judges.host import Asking, HostJudge
from runtend.monitor.judges.judge import Judge
from runtend.protocol.checks import Check, Verdict
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.judging import MAX_EVIDENCE_CHARS, SESSION_QUESTION
from runtend.text.display import brief

SHOWN_STEPS = 24
SHOWN_FINDING_LINES = 2
SHOWN_TODO_ITEMS = 5


def check_session(
    session: Session, judge: Judge | HostJudge | None, allowance: Allowance | None, now: Callable[[], Timestamp]
) -> Check | Asking | Seconds:
    """Return the check, a question for the host, or the seconds for which to put it off."""
    if not judge or not session.suspicion:
        return Check(verdict=Verdict(at=now(), by="rules", action="unsure", next_check_s=0), evidence="")
    if isinstance(judge, HostJudge):
        return judge.ask("session", partial(evidence, session), now())
    try:
        return consult(judge, allowance, SESSION_QUESTION, partial(evidence, session), 0, now)
    except BusyError as busy:
        return busy.retry_in_s()


def evidence(session: Session, limit: int = MAX_EVIDENCE_CHARS) -> str:
    """Return what the judge is shown of a session. The oldest calls are left out to keep within the limit."""
    head = ["The user's request:", f"| {brief(session.request, limit // 4) or 'not known'}"]
    if session.suspicion:
        head.append(f"Rule finding (suspect): {session.suspicion.summary}")
        head += [f"| {line}" for line in session.suspicion.evidence[-SHOWN_FINDING_LINES:]]
    if session.todos.open_items:
        head.append("Open TODO items:")
        head += [f"| {item}" for item in session.todos.open_items[:SHOWN_TODO_ITEMS]]
    head.append("Recent calls, oldest first, each with its error or last line:")
    rows = [_row(step) for step in session.steps[-SHOWN_STEPS:]]
    while rows and len("\n".join([*head, *rows])) > limit:
        del rows[0]
    return "\n".join([*head, *rows])[:limit]


def _row(step: StepRecord) -> str:
    if step.failed:
        return f"| FAILED {step.describe()}"
    return f"| {step.describe()}"
