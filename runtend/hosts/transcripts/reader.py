"""Translates a host's transcript into host-neutral events. A live session and `replay` use the same reader."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from runtend.hosts.transcripts.timekeeper import Timekeeper
from runtend.link.sessions.raw_events import RawEvent
from runtend.protocol.events import Timestamp

Row = dict[str, Any]  # One line of a transcript, as its host wrote it.
Progress = Literal["delivered", "seen"]


class HostEvent:
    """News in a transcript that only the same host's sidecar understands, such as the start of a job."""


class TranscriptReader(ABC):
    """Reads the rows of one transcript, in order."""

    @abstractmethod
    def recognises(self, row: Row) -> bool:
        """Return whether a transcript that begins with this row is this host's."""

    @abstractmethod
    def translate(self, row: Row) -> Sequence[RawEvent | HostEvent]:
        """Return the row's events. A malformed row may raise, but must not spoil the rows after it."""

    def timekeeper(self) -> Timekeeper | None:
        """Return what times the same rows for `review`. With none, it goes by the events' times alone."""
        return None

    def time_of(self, row: Row) -> object:
        """Return when the row was written, in any usual form, or None."""
        return row.get("timestamp")


@dataclass(frozen=True)
class OpenCall:
    """A tool call that has no result yet."""

    tool: str
    given: Any
    batch: int  # Calls that the model made at once have the same number.
    made_at: Timestamp | None = None  # If the reader knows.


class LiveReader(TranscriptReader):
    """A reader with which a sidecar can follow a transcript while it is written."""

    def __init__(self) -> None:
        self.calls: dict[str, OpenCall] = {}  # By the host's id for each.

    @abstractmethod
    def progress(self, row: Row) -> Progress | None:
        """Return how far a message of ours has got, if this row holds it."""
