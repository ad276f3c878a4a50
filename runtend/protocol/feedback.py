"""What people and agents have said of messages, and what a wrong one keeps from being said again."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from runtend.protocol.events import Id, Timestamp
from runtend.protocol.model import Model
from runtend.text.normalising.shapes import shape_of

KEPT_WRONG = 20
COMPARED_LINES = 3
REASON = "judge's reason:"  # A model words it anew each time.


@dataclass
class Wrong:
    message: str
    cause: str
    shapes: list[int]  # Those of its lines of evidence.

    def covers(self, kind: str, evidence: list[str]) -> bool:
        """Return whether a finding would say again what was rated wrong."""
        if kind != self.cause:
            return False
        shapes = shapes_of(evidence)
        if not shapes:
            return not self.shapes
        # The last line of evidence is the one that says what happened. The rest is how it came to that.
        return shapes[-1] in self.shapes[-COMPARED_LINES:]


def shapes_of(evidence: list[str]) -> list[int]:
    return [shape_of(line) for line in evidence if not line.startswith(REASON)]


class Feedback(Model):
    rating: Literal["useful", "wrong"]
    agent: Id | None = Field(default=None, description="The session that says so, if it is not a person")


class Rating(Model):
    message: str
    rating: Literal["useful", "wrong"]
    by: Literal["person", "agent"]
    at: Timestamp
    cause: str
    summary: str
    watch: str = Field(description="Empty for a steer")
    session: str
    job: str = Field(description="The same for each run of one command in one folder")
    shapes: list[int]

    @property
    def wrong(self) -> Wrong | None:
        if self.rating == "wrong":
            return Wrong(self.message, self.cause, self.shapes)
        return None


class RuleRecord(Model):
    rule: str
    told: int = 0
    useful: int = 0
    wrong: int = 0


class Rated(Model):
    """The event that takes a rating to the stream of its watch or session."""

    type: Literal["rated"] = "rated"
    message: str
    wrong: Wrong | None

    def applied_to(self, known: list[Wrong]) -> list[Wrong]:
        updated = [wrong for wrong in known if wrong.message != self.message]
        if self.wrong:
            updated.append(self.wrong)
        return updated[-KEPT_WRONG:]
