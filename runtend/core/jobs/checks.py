"""What the monitor itself adds to a watch's stream: verdicts, and the news that a link has gone quiet."""

from typing import Annotated, Literal

from pydantic import Field

from runtend.core.events import LinkJobEvent, Model, Seconds, Timestamp

Action = Literal["continue", "remind", "stop", "unsure"]

INTERVALS_S = (10, 30, 60, 120, 300, 600)
LOST_AFTER_S = 30
ABANDON_AFTER_S = 3 * 24 * 3600


class Verdict(Model):
    type: Literal["verdict"] = "verdict"
    at: Timestamp
    by: str = Field(description="`rules`, or the judge's provider")
    action: Action
    next_check_s: Seconds
    reason: str = ""
    failure: str | None = Field(default=None, description="Why the check could not be made")


class Check(Model):
    verdict: Verdict
    evidence: str


class ContactLost(Model):
    type: Literal["contact_lost"] = "contact_lost"
    silent_s: Seconds


StreamEvent = Annotated[LinkJobEvent | Verdict | ContactLost, Field(discriminator="type")]


def longer_interval(interval_s: Seconds) -> Seconds:
    return next((step for step in INTERVALS_S if step > interval_s), INTERVALS_S[-1])
