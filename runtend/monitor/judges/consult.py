"""Asks a judge within the shared limiter and budgets, and turns whatever happens into a verdict."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol, TypeVar

from runtend.monitor.judges.failures import JudgeError
from runtend.monitor.judges.judge import Form, Judge
from runtend.protocol.checks import Check, Verdict
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.judging import MAX_EVIDENCE_CHARS, Answer, Question, backoff, within_size

Result = TypeVar("Result")

LEAST_EVIDENCE_CHARS = 400
SPREAD_S = 5


class BusyError(Exception):
    """The rate limiter has no room yet. That is no failure of the judge."""

    def __init__(self, wait_s: Seconds) -> None:
        self.wait_s = wait_s

    def retry_in_s(self) -> Seconds:
        """Return a wait with some chance in it, or all who wait would come back at once."""
        return self.wait_s + random.uniform(0, SPREAD_S)


class Allowance(Protocol):
    """What a user may still spend on a judge."""

    def reserve(self, tokens: int) -> None:
        """Count one call. Raise `BusyError`, or `JudgeError` during a pause or when a budget is spent."""

    def correct(self, tokens: int) -> None:
        """Add to what was reserved, or give some back."""

    def pause(self, error: JudgeError) -> None:
        """Keep every worker from calling for as long as the error says."""


def consult(
    judge: Judge,
    allowance: Allowance | None,
    question: Question,
    evidence: Callable[[int], str],
    failures: int,
    now: Callable[[], Timestamp],
) -> Check:
    """Ask a question, and return the verdict with its evidence. Only `BusyError` is raised.

    `evidence(limit)` gives at most that many characters. `failures` is how many calls in a row have failed before.
    """
    deadline = time.monotonic() + judge.timeout_s
    shown = within_size(evidence, judge.evidence_chars)

    def ask(timeout_s: Seconds) -> Answer:
        return _call(judge, allowance, question, shown, timeout_s)

    def ask_within_size() -> Answer:
        nonlocal shown
        try:
            return _adapting(judge, ask, deadline)
        except JudgeError as error:
            if not error.oversize:
                raise
            shown = evidence(max(len(shown) // 2, LEAST_EVIDENCE_CHARS))
            return _adapting(judge, ask, deadline)

    try:
        answer = ask_within_size()
    except JudgeError as error:
        return Check(verdict=failed(judge.name, error, failures, now()), evidence=shown)
    answer = replace(answer, model=answer.model or judge.model)
    return Check(verdict=answered(judge.name, answer, now()), evidence=shown)


def failed(by: str, error: JudgeError, failures: int, now: Timestamp) -> Verdict:
    wait_s = backoff(failures + 1, error.retry_after_s, random.random())
    return Verdict(at=now, by=by, action="unsure", next_check_s=wait_s, failure=error.cause, outage=error.outage)


def answered(by: str, answer: Answer, now: Timestamp) -> Verdict:
    return Verdict(
        at=now,
        by=by,
        action=answer.action,
        next_check_s=answer.next_check_s,
        reason=answer.reason,
        scores=answer.scores,
        model=answer.model,
        tokens=answer.tokens or 0,
    )


def compose(judge: Judge, allowance: Allowance, instructions: str, text: str, form: type[Form]) -> tuple[Form, int]:
    """Have the judge fill in a form. Return it and the tokens used, or raise `BusyError` or `JudgeError`."""
    text = text[:MAX_EVIDENCE_CHARS]

    def write(timeout_s: Seconds) -> tuple[Form, int]:
        reserved = judge.most_tokens_to_write(instructions, text)
        with _reserving(allowance, reserved):
            written, tokens = judge.write(instructions, text, form, timeout_s)
        allowance.correct((tokens or reserved) - reserved)
        return written, tokens or 0

    return _adapting(judge, write, time.monotonic() + judge.timeout_s)


def _adapting(judge: Judge, call: Callable[[Seconds], Result], deadline: float) -> Result:
    """Call again, with the time that is left, while a failure shows what a reasoning model needs."""
    while True:
        try:
            return call(deadline - time.monotonic())
        except JudgeError as error:
            if not judge.adapt(error):
                raise


def _call(judge: Judge, allowance: Allowance | None, question: Question, evidence: str, timeout_s: Seconds) -> Answer:
    if allowance is None:
        return judge.ask(question, evidence, timeout_s)
    reserved = judge.most_tokens(question, evidence)
    with _reserving(allowance, reserved):
        answer = judge.ask(question, evidence, timeout_s)
    if answer.tokens:
        allowance.correct(answer.tokens - reserved)
    return answer


@contextmanager
def _reserving(allowance: Allowance, tokens: int) -> Iterator[None]:
    """Hold tokens for a call. If it fails, give back what was not billed, and pause if every call would fail."""
    allowance.reserve(tokens)
    try:
        yield
    except JudgeError as error:
        if not error.billed:
            allowance.correct(-tokens)
        if error.shared:
            allowance.pause(error)
        raise
