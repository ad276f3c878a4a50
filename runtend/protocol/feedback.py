"""What people and agents have said of messages, and what a wrong one keeps from being said again."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from runtend.protocol.events import Id, Timestamp
from runtend.protocol.model import Model
from runtend.text.shapes import shape_of

KEPT_WRONG = 20
REASON = "judge's reason:"  # A model words it anew each time.


@dataclass
class Wrong:
    message: str
    cause: str
    shapes: list[int]  # Of its evidence.

    def covers(self, kind: str, evidence: list[str]) -> bool:
        """The last line of evidence is the one that says what happened. The rest is how it came to that."""
        last = shapes_of(evidence)[-1:]
        return kind == self.cause and (last[0] in self.shapes[-3:] if last else not self.shapes)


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
    """On the stream of the watch or session concerned."""

    type: Literal["rated"] = "rated"
    message: str
    wrong: Wrong | None

    def applied_to(self, known: list[Wrong]) -> list[Wrong]:
        others = [wrong for wrong in known if wrong.message != self.message]
        return [*others, *filter(None, [self.wrong])][-KEPT_WRONG:]
