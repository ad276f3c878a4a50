"""What a stretch of an agent's work has cost."""

from typing import NamedTuple

from runtend.detect.sessions.state import Session
from runtend.protocol.events import Seconds
from runtend.protocol.settings import SupervisorSettings
from runtend.text.display import duration


class Cost(NamedTuple):
    seconds: Seconds
    tokens: int  # 0 where the host does not say.

    def __str__(self) -> str:
        return duration(self.seconds) + (f" and {self.tokens:,} tokens" if self.tokens else "")


def since_spoken_to(session: Session) -> Cost:
    at, tokens = session.spoken_to or (session.began, 0)
    return Cost(session.now - at, session.tokens - tokens)


def of_loop(session: Session, evidence: list[str]) -> Cost | None:
    """From the first time that the agent made one of the calls that show it. None for a pattern of turns."""
    shown = set(evidence)
    first = next((step for step in session.progress.steps if step.describe() in shown), None)
    if first:
        return Cost(session.now - first.at, session.tokens - first.tokens)
    return None


def exceeded_limit(session: Session, settings: SupervisorSettings) -> str | None:
    cost = since_spoken_to(session)
    if 0 < settings.max_tokens < cost.tokens:
        return f"{settings.max_tokens:,} tokens"
    if 0 < 60 * settings.max_minutes < cost.seconds:
        return duration(60 * settings.max_minutes)
    return None
