"""What a stretch of an agent's work has cost. Time at a prompt is its person's, and does not count."""

from typing import NamedTuple

from runtend.detect.sessions.state import Session
from runtend.protocol.events import Seconds
from runtend.protocol.settings import SupervisorSettings
from runtend.text.display import duration


class Cost(NamedTuple):
    seconds: Seconds
    tokens: int  # 0 where the host does not say.

    def __str__(self) -> str:
        if self.tokens:
            return f"{duration(self.seconds)} and {self.tokens:,} tokens"
        return duration(self.seconds)


def since_spoken_to(session: Session) -> Cost:
    at, tokens = session.spoken_to or (session.began, 0)
    waited_s = session.person.waited_s - session.waited_by_then_s
    return Cost(session.now - at - waited_s, session.tokens - tokens)


def of_loop(session: Session, evidence: list[str]) -> Cost | None:
    """Return the cost since the agent first made a call that the evidence shows. A pattern of turns has none."""
    shown = set(evidence)
    for step in session.progress.steps:
        if step.describe() in shown:
            waited_s = session.person.waited_s - step.waited_s
            return Cost(session.now - step.at - waited_s, session.tokens - step.tokens)
    return None


def exceeded_limit(session: Session, settings: SupervisorSettings) -> str | None:
    """Return the limit, in words, that the agent has passed since its user last spoke."""
    cost = since_spoken_to(session)
    if 0 < settings.max_tokens < cost.tokens:
        return f"{settings.max_tokens:,} tokens"
    if 0 < 60 * settings.max_minutes < cost.seconds:
        return duration(60 * settings.max_minutes)
    return None
