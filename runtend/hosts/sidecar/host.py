"""What the sidecar needs of a host."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol

from runtend.link.sessions.host_judge import Written
from runtend.protocol.events import Seconds

Event = dict[str, Any]
Report = Callable[[Event], None]
Progress = Literal["delivered", "seen"]


@dataclass(frozen=True)
class Hook:
    event: str
    session: str
    transcript: Path
    cwd: str
    agent: str = ""  # Set inside a subagent, where `session` is its parent's.

    @property
    def caller(self) -> str:
        return self.agent or self.session


@dataclass(frozen=True)
class Output:
    text: str
    next: int
    lost: int | None = None


class Transcript(Protocol):
    calls: dict[str, tuple[str, Any, int]]  # Those with no result yet, by id: the tool, its input and its batch.

    def translate(self, row: dict[str, Any]) -> list[Event]:
        """Host-neutral events, and any that only this host's `hear` understands."""

    def progress(self, row: dict[str, Any]) -> Progress | None:
        """What it means for a message to be in this row."""


class Host(Protocol):
    """One session's view of its host."""

    guidance: ClassVar[str]
    reads_pending_file: ClassVar[bool]
    one_session: ClassVar[bool]  # So a new session id means that the last session has ended.

    def __init__(self, report: Report) -> None:
        """It reports `job`, `job_end` and `notice` events, from any thread."""

    @staticmethod
    def first_hook() -> Hook | None:
        """What the first hook of the session that started this process says, if that can be known without it."""

    @staticmethod
    def ask_model(system: str, text: str, timeout_s: Seconds) -> Written: ...

    def attach(self, hook: Hook) -> Transcript | None:
        """A session has begun, or taken the last one's place. None if its user has disabled runtend."""

    def on_hook(self, hook: Hook) -> None: ...

    def step(self) -> None:
        """A few times a second, once the transcript has been read."""

    def subagents(self) -> list[Hook]:
        """Those that have just begun or gone on, where no hook tells of them."""

    def hear(self, event: Event) -> None:
        """An event of the transcript's that is not host-neutral."""

    def read_job(self, job: str, cursor: int) -> Output: ...

    def stop_job(self, job: str) -> None: ...

    def wake(self, text: str) -> Literal["taken", "offered", "no"]:
        """Get a reminder to the agent, busy or idle. Only the transcript can tell what came of an offer."""

    @property
    def may_release(self) -> bool:
        """Whether code inside the host may end the agent's turn now, and so its wait, with no harm."""

    def halt(self) -> None:
        """End the turn, where that is not left to code inside the host."""

    def leave(self) -> None:
        """Its session has been closed, and none takes its place."""

    def has_ended(self) -> bool: ...
