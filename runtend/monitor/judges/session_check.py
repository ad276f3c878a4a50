"""One check of a session: the judge's word on what a rule suspects."""

import random
from collections.abc import Callable
from functools import partial

from runtend.detect.sessions.state import Session
from runtend.monitor.judges.consult import Allowance, BusyError, consult
from runtend.monitor.judges.host import Asking, HostJudge
from runtend.monitor.judges.judge import Judge
from runtend.protocol.checks import Check, Verdict
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.judging import MAX_EVIDENCE_CHARS, SESSION_QUESTION
from runtend.text.display import brief

SHOWN_STEPS = 24


def check_session(
    session: Session, judge: Judge | HostJudge | None, allowance: Allowance | None, now: Callable[[], Timestamp]
) -> Check | Asking | Seconds:
    """The check, a question for the host, or the seconds for which to put it off."""
    if not judge or not session.suspicion:
        return Check(verdict=Verdict(at=now(), by="rules", action="unsure", next_check_s=0), evidence="")
    if isinstance(judge, HostJudge):
        return judge.ask("session", partial(evidence, session), now())
    try:
        return consult(judge, allowance, SESSION_QUESTION, partial(evidence, session), 0, now)
    except BusyError as busy:
        return busy.wait_s + random.uniform(0, 5)


def evidence(session: Session, limit: int = MAX_EVIDENCE_CHARS) -> str:
    head = ["The user's request:", f"| {brief(session.request, limit // 4) or 'not known'}"]
    if session.suspicion:
        head.append(f"Rule finding (suspect): {session.suspicion.summary}")
        head += [f"| {line}" for line in session.suspicion.evidence[-2:]]
    if items := session.todos.open_items[:5]:
        head += ["Open TODO items:", *(f"| {item}" for item in items)]
    head.append("Recent calls, oldest first, each with its error or last line:")
    rows = [f"| {'FAILED ' * step.failed}{step.describe()}" for step in session.steps[-SHOWN_STEPS:]]
    while rows and len("\n".join([*head, *rows])) > limit:
        del rows[0]
    return "\n".join([*head, *rows])[:limit]
