"""Lessons, the projects that they are filed under, and the requests about both."""

from datetime import datetime, timezone
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from runtend.protocol.events import Timestamp
from runtend.protocol.model import Model
from runtend.text.display import brief

MAX_LESSONS = 10_000
MOST_FOUND = 50
MAX_QUERY = 4000
MAX_PROJECT = 4000  # An id can be made of a machine, a folder and a name.
EARLIER = "earlier:"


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
        """The project that its owner must share for the team to see it."""
        return self.repository or self.project

    @property
    def origin(self) -> str:
        day = f"{datetime.fromtimestamp(self.at, timezone.utc):%Y-%m-%d}"
        return f"{self.owner}'s session {brief(self.session, 24)} in {brief(self.project, 40)}, {day}"

    @property
    def lines(self) -> list[str]:
        parts = [("obstacle", self.obstacle), ("summary", self.summary)]
        for step in self.steps:
            parts.append(("did", step))
        if self.kind == "fix":
            parts.append(("then", self.evidence))
        else:
            parts.append(("said", self.evidence))
        return [f"{label}: {text}" for label, text in parts if text]


class LessonPage(Model):
    total: int
    lessons: list[Lesson]


class Search(Model):
    query: str = Field(max_length=MAX_QUERY)
    limit: int = Field(default=5, ge=1, le=MOST_FOUND)


class Project(Model):
    id: str = Field(description="Its repository, or `earlier:` and a folder's name")
    names: list[str] = Field(description="What its folders are called")
    earlier: bool = Field(default=False, description="Lessons from before 0.3.0, of any folder that had this name")
    lessons: int = 0
    shared: bool = False

    @property
    def key(self) -> str:
        """The name that its lessons are filed under."""
        if self.earlier:
            return self.id.removeprefix(EARLIER)
        return self.id

    def is_called(self, name: str) -> bool:
        return name in self.names or name == last_part(self.id)


class Sharing(Model):
    project: str = Field(min_length=1, max_length=MAX_PROJECT, description="Its `id`, or a name that no other has")
    shared: bool
    new: bool = Field(default=False, description="`project` is a repository that need not have had a session yet")


def last_part(repository: str) -> str:
    return PurePosixPath(repository).name or repository
