"""Reads from a finished transcript where its time went. A live session has no use for this."""

from abc import ABC, abstractmethod
from typing import Any

from runtend.hosts.transcripts.clock import AgentClock
from runtend.hosts.transcripts.timeline import Timeline


class Timekeeper(ABC):
    def __init__(self) -> None:
        self.timeline = Timeline()
        self.clock = AgentClock(self.timeline)

    @abstractmethod
    def read(self, line: int, row: dict[str, Any]) -> None:
        """Take in the next row. A malformed row may raise, but must not spoil the rows after it."""

    def finish(self) -> Timeline:
        """Return the timeline, once every row has been read."""
        return self.timeline
