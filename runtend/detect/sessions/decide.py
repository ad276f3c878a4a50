"""Whether to steer, once the fold has caught up with the stream. None of this ever holds back a job's reminder."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from runtend.detect.findings import Finding, Strength
from runtend.detect.policy import Decision, weigh
from runtend.detect.sessions.cost import exceeded_limit
from runtend.detect.sessions.fold import count
from runtend.detect.sessions.outgoing import write_ignored, write_over_budget, write_steer
from runtend.detect.sessions.state import Session, Steer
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


@dataclass
class Steering:
    send: list[Message] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)
    ask_judge: bool = False


def decide(session: Session, settings: Settings, mode: Mode, mutes: Mutes, *, host_judges: bool = False) -> Steering:
    out = Steering()
    supervisor = settings.supervisor
    standing = session.findings(supervisor)
    _record(session, standing)
    out.send += _past_limits(session, supervisor, mode, mutes)
    findings = [f for f in standing if session.rules[f.kind].is_due(session, supervisor)]
    findings = [f for f in findings if not session.ended and not mutes.cover(f.kind, session.id)]
    if session.pending and (session.standing_back or session.pending.kind not in [f.kind for f in findings]):
        out.withdraw.append(session.pending.id)
        session.pending, session.withdrawn = None, session.pending
    if gate(session, supervisor, session.now) is not Gate.OPEN or not findings:
        session.suspicion = None
        return out
    finding = findings[0]
    since = session.persisting_since
    if since is None:
        persisted_s = 0
    else:
        persisted_s = session.now - since
    has_judge = settings.judge.is_the_monitors or host_judges
    decision = weigh(finding.strength, persisted_s, has_judge=has_judge, answer=_answer(session, finding))
    if decision is Decision.ASK:
        out.ask_judge = not session.suspicion
        session.suspicion = finding
    elif decision is not Decision.WAIT:
        if session.advice and decision is Decision.TELL_AS_JUDGED:
            reason = session.advice.verdict.reason
        else:
            reason = ""
        out.send.append(message := write_steer(session, finding, reason))
        session.pending = Steer(message.id, finding.kind, finding.summary, session.now, session.events)
        if mode == "observe":
            count(session, session.pending, supervisor)
    return out


def _past_limits(session: Session, settings: SupervisorSettings, mode: Mode, mutes: Mutes) -> Iterator[Message]:
    """The person set these limits, so no cooldown or cap holds them back."""
    if not settings.enabled or session.yielded or session.ended:
        return
    if not session.over_budget and (limit := exceeded_limit(session, settings)):
        session.over_budget = True
        yield from write_over_budget(session, limit)[: 2 if mode == "act" else 1]
    ignored = mode == "act" and session.stuck and session.has_ignored_its_steers(settings)
    if ignored and not session.told_person and not mutes.cover(session.stuck or "", session.id):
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
    if not (advice := session.advice) or session.events - advice.event > ADVICE_LASTS_EVENTS:
        return None
    # Agreeing with one suspicion says nothing of another.
    if advice.kind == finding.kind or advice.verdict.action == "continue":
        return advice.verdict.action
    return "unsure"


def _record(session: Session, standing: list[Finding]) -> None:
    firm = [finding.kind for finding in standing if finding.strength > Strength.SUSPECT]
    session.stuck = next(iter(firm), None)
    # One clock for all, which a lull does not stop: a loop may show as one pattern after another.
    if not standing:
        session.persisting_since = None
    elif session.persisting_since is None and firm:
        session.persisting_since = session.now
    for steer in [steer for steer in session.steers if not steer.outcome]:
        goes_on = session.rules[steer.kind].goes_on(session, steer.event, firm)
        if session.ended or session.events - steer.event >= OUTCOME_AFTER_EVENTS:
            if goes_on:
                steer.outcome = "continued"
            else:
                steer.outcome = "ended"
        elif steer.kind == "stalled_list" and not goes_on:  # The list was updated, which is all that was asked.
            steer.outcome = "ended"
