"""How often a session may be steered. None of this ever holds back a job's reminder."""

from enum import Enum

from runtend.core.events import Seconds, Timestamp
from runtend.core.sessions.state import Session
from runtend.core.settings import SupervisorSettings


class Gate(Enum):
    OPEN = "open"
    OFF = "supervisor.enabled is off"
    CAP_REACHED = "no steers are left"
    PENDING = "a steer is waiting to be seen"
    COOLING_DOWN = "cooling down"
    TOO_FEW_EVENTS = "too few events since the last steer"
    STANDING_BACK = "the host has just pointed out the repeats itself"


def cooldown_left(session: Session, settings: SupervisorSettings, now: Timestamp) -> Seconds:
    return max(session.steers[-1].at + settings.cooldown_s - now, 0) if session.steers else 0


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
    return Gate.STANDING_BACK if session.standing_back else Gate.OPEN
