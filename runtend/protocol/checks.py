"""What the monitor itself adds to a watch's stream: verdicts, a person's wishes, and that a link has gone quiet."""

from typing import Annotated, Literal

from pydantic import Field

from runtend.protocol.events import LinkJobEvent, Seconds, Timestamp
from runtend.protocol.feedback import Rated
from runtend.protocol.judging import INTERVALS_S, Action, Outage
from runtend.protocol.model import Model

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
    outage: Outage | None = Field(default=None, description="Set when the failure is the judge's")
    scores: dict[Action, float] | None = Field(default=None, description="Jev's probabilities, uncalibrated")
    model: str = ""
    tokens: int = 0
    # What the judge looked at: the watch's clock then, a hash of the evidence, and whether all output was readable.
    as_of: Seconds = 0
    fingerprint: int = 0
    saw_output: bool = False


class Check(Model):
    verdict: Verdict
    evidence: str


class ContactLost(Model):
    type: Literal["contact_lost"] = "contact_lost"
    silent_s: Seconds


class Asked(Model):
    type: Literal["asked"] = "asked"
    to: Literal["check", "dismiss"]


StreamEvent = Annotated[LinkJobEvent | Verdict | ContactLost | Asked | Rated, Field(discriminator="type")]


def longer_interval(interval_s: Seconds) -> Seconds:
    for step in INTERVALS_S:
        if step > interval_s:
            return step
    return INTERVALS_S[-1]
