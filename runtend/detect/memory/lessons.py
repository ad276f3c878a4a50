"""A lesson, and how it is told to an agent."""

from datetime import datetime, timezone
from typing import Literal

from pydantic import Field

from runtend.detect.memory.proof import says_it_goes_on
from runtend.protocol.events import Timestamp
from runtend.protocol.messages import MAX_CHARS, Message
from runtend.protocol.model import Model
from runtend.text.display import UNTRUSTED, brief, quote

MAX_LESSONS = 10_000


class Lesson(Model):
    """All of its text is untrusted: it comes from a session's commands and output, or from a model."""

    id: str
    kind: Literal["fix", "decision", "convention"] = "fix"
    obstacle: str = ""
    steps: list[str] = Field(default=[], description="What was done")
    evidence: str = Field(description="That it worked; or for a decision, the words that made it")
    summary: str = Field(default="", description="A chat judge's, if there is one")
    clue: str = Field(default="", description="Identifies the error, whatever its paths and numbers")
    owner: str = ""
    project: str = Field(default="", description="The name of its repository's folder")
    repository: str = Field(default="", description="Empty in a lesson from before 0.3.0")
    session: str = ""
    at: Timestamp

    @property
    def filed_under(self) -> str:
        """What its owner must share for the team to see it."""
        return self.repository or self.project

    @property
    def is_proven(self) -> bool:
        """In formats 1 and 2, a stored fix may rest on a command that had merely been moved to the background."""
        return not says_it_goes_on(self.evidence)

    @property
    def origin(self) -> str:
        day = f"{datetime.fromtimestamp(self.at, timezone.utc):%Y-%m-%d}"
        return f"{self.owner}'s session {brief(self.session, 24)} in {brief(self.project, 40)}, {day}"

    @property
    def lines(self) -> list[str]:
        parts = [("obstacle", self.obstacle), ("summary", self.summary), *(("did", step) for step in self.steps)]
        parts.append(("then" if self.kind == "fix" else "said", self.evidence))
        return [f"{label}: {text}" for label, text in parts if text]


def describe_lessons(lessons: list[Lesson]) -> str:
    blocks = [
        "\n".join([f"{lesson.kind} {lesson.id}, from {lesson.origin}. {UNTRUSTED}", *quote(lesson.lines, 300)])
        for lesson in lessons
    ]
    return "\n\n".join(blocks) or "No lesson matches."


def with_lesson(message: Message, lesson: Lesson) -> Message:
    """Before the last line. The oldest of the message's own quotations make room."""
    *body, footer = message.text.split("\n")
    done = [lesson.summary] * bool(lesson.summary) + lesson.steps[-3:]
    told = [f"This error was fixed before by these steps, in {lesson.origin}. {UNTRUSTED}", *quote(done, 150)]
    while len("\n".join([*body, *told, footer])) > MAX_CHARS and (quoted := [t for t in body if t.startswith("  |")]):
        body.remove(quoted[0])
    return message.model_copy(update={"text": "\n".join([*body, *told, footer])})
