"""What an adapter says to the link. `orders.py` has what the link says back."""

from typing import Any, Literal

from pydantic import Field, SkipValidation

from runtend.link.sessions.raw_events import AnyRawEvent
from runtend.protocol.events import Id, Timestamp
from runtend.protocol.model import Model


class HostJob(Model):
    """A command that the host runs for its agent."""

    job: Id
    kind: str = "bash"
    command: str
    description: str = ""
    workdir: str = ""
    started_at: Timestamp
    running: bool = True
    foreground: bool = Field(default=False, description="The agent waits for it. It is told again when that changes")
    reported: bool = Field(default=True, description="Otherwise its output and end show only when the agent polls it")
    # No host tells a job's process id, so it is found by one of these.
    mark: tuple[str, str] | None = Field(default=None, description="A variable that only its processes have")
    path: str = Field(default="", description="The file that the host has it write its output to")


class AboutSession(Model):
    session: str


class Open(AboutSession):
    op: Literal["open"] = "open"
    cwd: str
    jobs: list[HostJob] = []
    parent: Id | None = Field(default=None, description="For a subagent")
    started_by: Id | None = Field(default=None, description="For a separate session that another one has started")
    succeeds: str | None = Field(default=None, description="A closed session whose jobs and watches are now this one's")
    shown_by: int | None = Field(default=None, description="The process whose terminal shows it to its person, if any")


class Close(AboutSession):
    op: Literal["close"] = "close"
    goes_on: bool = Field(default=False, description="Another session is about to succeed it")


class JobBegan(AboutSession, HostJob):
    op: Literal["job"] = "job"


class Piece(Model):
    source: str
    text: SkipValidation[str]  # It may hold undecoded bytes, as surrogates.
    lost: int | None = Field(default=None, description="Bytes that the host dropped before this; 0 if it cannot say")


class JobOutput(AboutSession):
    op: Literal["output"] = "output"
    job: str
    pieces: list[Piece]
    next: int = Field(description="The cursor after these pieces, from which a later link would follow the job")


class JobEnded(AboutSession):
    op: Literal["job_end"] = "job_end"
    job: str
    exit_code: int | None = None
    signal: str | None = None
    killed: bool = Field(default=False, description="Through the host, by the agent, its user or us")
    handed_on: bool = Field(default=False, description="It goes on, as another session's")
    reason_shown: bool = Field(default=True, description="If we stopped it, the host has told the agent why")
    unheard: bool = Field(default=False, description="The agent is not looking at it, and the host will not tell")
    agent_rests: bool = Field(default=False, description="The agent has ended its turn, and may be counting on news")


class CallEnded(AboutSession):
    """A command has ended, and the model has not been asked again yet. This goes to `Bridge.examine`."""

    command: SkipValidation[str]
    shown: SkipValidation[str] = Field(description="What the model is given of its output")
    call: str = Field(default="", description="As in the host's `call_variable`")
    started_at: Timestamp = Field(default=0, description="It is needed only where there is no `call`")


class Happened(AboutSession):
    op: Literal["event"] = "event"
    event: AnyRawEvent
    missed: int = Field(default=0, description="Events that the adapter had to drop before this")


class ToolCall(AboutSession):
    op: Literal["call"] = "call"
    id: int = Field(description="The adapter's number for it, which the answer repeats")
    call_id: str = Field(default="", description="The host's own")
    tool: str
    arguments: Any


class ModelWrote(Model):
    """The answer to a `CallModel` order."""

    op: Literal["written"] = "written"
    id: str
    text: str = ""
    tokens: int = 0
    model: str = ""
    error: str | None = None


class Receipt(Model):
    op: Literal["delivered", "seen"]
    message: Id


Incoming = Open | Close | JobBegan | JobOutput | JobEnded | Happened | ToolCall | ModelWrote | Receipt
