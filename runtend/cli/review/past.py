"""One transcript, read once into the form that every topic looks at. Its text has been redacted."""

from dataclasses import dataclass
from functools import cached_property

from runtend.cli.replay.session import SavedEvent
from runtend.cli.review.steers import PastSteer, steers_of
from runtend.cli.review.waits import PastWait
from runtend.protocol.events import Seconds, Timestamp, ToolResult
from runtend.protocol.settings import Settings
from runtend.text.calls import Call
from runtend.text.secrets import Redactor


@dataclass(frozen=True)
class PastCall:
    call: Call
    result: ToolResult
    line: int  # That of its result.
    began: Timestamp
    ran_s: Seconds  # Time at a prompt is left out, as far as it is known.
    turn: int  # Between two turns, the person may have changed anything.
    hit_its_limit: bool = False


@dataclass(frozen=True)
class PastSession:
    events: list[SavedEvent]
    calls: list[PastCall]
    waits: list[PastWait]
    is_a_subagent: bool
    settings: Settings
    redactor: Redactor

    @cached_property
    def steers(self) -> list[PastSteer]:
        return steers_of(self.events, self.waits, self.settings)
