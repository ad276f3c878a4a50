"""What a host's own code reports to its session, from any thread."""

from collections.abc import Callable
from dataclasses import dataclass

from runtend.hosts.transcripts.reader import HostEvent
from runtend.link.bridge.protocol import HostJob
from runtend.link.sessions.raw_events import RawNeeds


@dataclass(frozen=True)
class JobAwaited:
    """The agent has begun to wait for a job, or has stopped waiting."""

    job: str
    awaited: bool


@dataclass(frozen=True)
class JobFinished(HostEvent):
    job: str
    exit_code: int | None = None
    killed: bool = False


@dataclass(frozen=True)
class Notice:
    """Something that the agent should know about runtend itself."""

    text: str


# A `HostJob` says that the job has begun, or has changed.
Report = HostJob | JobAwaited | JobFinished | Notice | RawNeeds
Reporter = Callable[[Report], None]


@dataclass(frozen=True)
class NewOutput:
    """What a job has printed since a cursor."""

    text: str
    next: int  # The cursor after it.
    lost: int | None = None  # How much was dropped before it.
