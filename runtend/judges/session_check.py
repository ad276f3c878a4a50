"""One check of a session: the judge's word on what a rule suspects."""

import random
from collections.abc import Callable
from functools import partial

from runtend.core.events import Seconds, Timestamp
from runtend.core.jobs.checks import Check, Verdict
from runtend.core.judging import SESSION_QUESTION
from runtend.core.sessions.evidence import evidence
from runtend.core.sessions.state import Session
from runtend.judges.consult import Allowance, BusyError, consult
from runtend.judges.judge import Judge


def check_session(
    session: Session, judge: Judge | None, allowance: Allowance | None, now: Callable[[], Timestamp]
) -> Check | Seconds:
    """The check, or the seconds for which to put it off."""
    if not judge or not session.suspicion:
        return Check(verdict=Verdict(at=now(), by="rules", action="unsure", next_check_s=0), evidence="")
    try:
        return consult(judge, allowance, SESSION_QUESTION, partial(evidence, session), 0, now)
    except BusyError as busy:
        return busy.wait_s + random.uniform(0, 5)
