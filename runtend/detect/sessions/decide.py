"""Decides whether to steer, once the fold has caught up. None of this ever holds back a job's reminder."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from runtend.detect.findings import Finding, Strength
from runtend.detect.policy import Decision, weigh
from runtend.detect.sessions.cost import exceeded_limit
from runtend.detect.sessions.fold import count
from runtend.detect.sessions.outgoing import write_ignored, write_over_budget, write_steer
from runtend.detect.sessions.rules.stalled_list import StalledList
from runtend.detect.sessions.state import Outcome, Session, Steer
from runtend.protocol.events import Mode, Seconds, Timestamp
from runtend.protocol.judging import Action
from runtend.protocol.messages import Message
from runtend.protocol.mutes import Mutes
from runtend.protocol.settings import Settings, SupervisorSettings

OUTCOME_AFTER_EVENTS = 12
ADVICE_LASTS_EVENTS = 24


class Gate(Enum):
    OPEN = "open"
    OFF = "supervisor.enabled is off"
    CAP_REACHED = "no steers are left"
    PENDING = "a steer is waiting to be seen"
    COOLING_DOWN = "cooling down"
    TOO_FEW_EVENTS = "too few events since the last steer"
    STANDING_BACK = "the host has just pointed out the repeats itself"


PAUSES = (Gate.COOLING_DOWN, Gate.TOO_FEW_EVENTS)


@dataclass
class Steering:
    send: list[Message] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)
    ask_judge: bool = False


def decide(session: Session, settings: Settings, mode: Mode, mutes: Mutes, *, host_judges: bool = False) -> Steering:
    """Bring the session's record up to date, and return the messages to send and to withdraw."""
    out = Steering()
    supervisor = settings.supervisor
    standing = session.findings(supervisor)
    _record(session, standing)
    out.send += _past_limits(session, supervisor, mode, mutes)

    _note_false_claim(session, supervisor, mutes)

    due = _due(session, standing, supervisor, mutes)
    _withdraw_outdated_steer(session, due, out)
    finding = _first_to_pass(session, due, gate(session, supervisor, session.now))
    if not finding:
        session.suspicion = None
        return out

    has_judge = settings.judge.is_the_monitors or host_judges
    decision = weigh(finding.strength, _persisted_s(session), has_judge=has_judge, answer=_answer(session, finding))
    if decision is Decision.ASK:
        out.ask_judge = not session.suspicion
        session.suspicion = finding
    elif decision is not Decision.WAIT:
        message = write_steer(session, finding, _judges_reason(session, decision))
        out.send.append(message)
        session.pending = Steer(message.id, finding.kind, finding.summary, session.now, session.events)
        if mode == "observe":
            count(session, session.pending, supervisor)
    return out


def _due(session: Session, standing: list[Finding], settings: SupervisorSettings, mutes: Mutes) -> list[Finding]:
    """Return the findings that could be told at this moment."""
    if session.ended:
        return []
    return [
        finding
        for finding in standing
        if session.rules[finding.kind].is_due(session, settings) and not mutes.cover(finding.kind, session.id)
    ]


def _first_to_pass(session: Session, due: list[Finding], state: Gate) -> Finding | None:
    for finding in due:
        if state is Gate.OPEN or (state in PAUSES and session.rules[finding.kind].IS_URGENT):
            return finding
    return None


def _note_false_claim(session: Session, settings: SupervisorSettings, mutes: Mutes) -> None:
    """Mark a turn that has ended on a false claim. A steer waits for the next turn, so its person is told instead."""
    rule = session.detection.rules.false_claim
    if not session.person.finished:
        return
    claim = rule.take_for_person()
    is_wanted = settings.enabled and rule.settings_in(settings).enabled and not mutes.cover(rule.NAME, session.id)
    if claim and is_wanted and not session.was_rated_wrong(rule.NAME, claim.evidence):
        session.person.note_false_claim(claim)


def _withdraw_outdated_steer(session: Session, due: list[Finding], out: Steering) -> None:
    pending = session.pending
    if not pending:
        return
    is_still_due = any(finding.kind == pending.kind for finding in due)
    if session.standing_back or not is_still_due:
        out.withdraw.append(pending.id)
        session.withdrawn = pending
        session.pending = None


def _persisted_s(session: Session) -> Seconds:
    if session.persisting_since is None:
        return 0
    return session.now - session.persisting_since


def _judges_reason(session: Session, decision: Decision) -> str:
    if session.advice and decision is Decision.TELL_AS_JUDGED:
        return session.advice.verdict.reason
    return ""


def _past_limits(session: Session, settings: SupervisorSettings, mode: Mode, mutes: Mutes) -> Iterator[Message]:
    """Yield the messages about limits that the person set. No cooldown or cap holds these back."""
    if not settings.enabled or session.yielded or session.ended:
        return

    limit = exceeded_limit(session, settings)
    if limit and not session.over_budget:
        session.over_budget = True
        steer, notice = write_over_budget(session, limit)
        yield steer
        if mode == "act":
            yield notice

    if mode != "act" or session.told_person or not session.stuck:
        return
    if session.has_ignored_its_steers(settings) and not mutes.cover(session.stuck, session.id):
        session.told_person = True
        yield write_ignored(session)


def cooldown_left(session: Session, settings: SupervisorSettings, now: Timestamp) -> Seconds:
    if session.steers:
        return max(session.steers[-1].at + settings.cooldown_s - now, 0)
    return 0


def gate(session: Session, settings: SupervisorSettings, now: Timestamp) -> Gate:
    if not settings.enabled:
        return Gate.OFF
    if len(session.steers) >= settings.max_steers:
        return Gate.CAP_REACHED
    if session.pending:
        return Gate.PENDING
    if cooldown_left(session, settings, now):
        return Gate.COOLING_DOWN
    if session.steers and session.events - session.steers[-1].event < settings.min_events:
        return Gate.TOO_FEW_EVENTS
    if session.standing_back:
        return Gate.STANDING_BACK
    return Gate.OPEN


def _answer(session: Session, finding: Finding) -> Action | None:
    """Return the judge's current word on a finding, if it has given one lately."""
    advice = session.advice
    if not advice or session.events - advice.event > ADVICE_LASTS_EVENTS:
        return None
    # Agreeing with one suspicion says nothing of another.
    if advice.kind == finding.kind or advice.verdict.action == "continue":
        return advice.verdict.action
    return "unsure"


def _record(session: Session, standing: list[Finding]) -> None:
    """Note whether the session is stuck, since when, and what has come of its earlier steers."""
    firm = [finding for finding in standing if finding.strength > Strength.SUSPECT]
    if firm:
        session.stuck = firm[0].kind
        session.trouble = firm[0].summary
        session.evidence = "".join(firm[0].evidence[-1:])
        session.stuck_since = session.stuck_since or session.now
    else:
        session.stuck = None
        session.trouble = ""
        session.evidence = ""
        session.stuck_since = None

    # All patterns share one clock, which a lull does not stop: a loop may show as one pattern after another.
    if not standing:
        session.persisting_since = None
    elif session.persisting_since is None and firm:
        session.persisting_since = session.now

    for steer in session.steers:
        if not steer.outcome:
            steer.outcome = _outcome(session, steer, [finding.kind for finding in firm])


def _outcome(session: Session, steer: Steer, firm: list[str]) -> Outcome | None:
    """Return what has come of a steer, or None if it is too soon to say."""
    goes_on = session.rules[steer.kind].goes_on(session, steer.event, firm)
    if steer.kind == StalledList.NAME and not goes_on:
        return "ended"  # The list was updated, which is all that was asked.
    if not session.ended and session.events - steer.event < OUTCOME_AFTER_EVENTS:
        return None
    if goes_on:
        return "continued"
    return "ended"
