"""What an adapter says to the link. `bridge.py` has what the link says back."""

from typing import Annotated, Any, Literal

from pydantic import Field, SkipValidation, TypeAdapter

from runtend.hosts.dsh.surface.plan import Offered
from runtend.hosts.dsh.surface.signals import Signal
from runtend.protocol.events import Id, Timestamp
from runtend.protocol.model import Model


class HostJob(Model):
    job: Id
    kind: str = "bash"
    command: str
    description: str = ""
    workdir: str = ""
    started_at: Timestamp
    running: bool = True
    foreground: bool = Field(default=False, description="The agent waits for it. It is told again when that changes")
    # No host tells a job's process id, so it is found by one of these.
    mark: tuple[str, str] | None = Field(default=None, description="A variable that only its processes have")
    path: str = Field(default="", description="The file that the host has it write its output to")


class InSession(Model):
    session: str


class Open(InSession):
    op: Literal["open"]
    cwd: str
    jobs: list[HostJob] = []
    parent: Id | None = Field(default=None, description="For a subagent")
    succeeds: str | None = Field(default=None, description="A closed session whose jobs and watches are now this one's")


class Close(InSession):
    op: Literal["close"]


class JobBegan(InSession, HostJob):
    op: Literal["job"]


class Piece(Model):
    source: str
    text: SkipValidation[str]  # It may hold undecoded bytes, as surrogates.
    lost: int | None = Field(default=None, description="Bytes that the host dropped before this; 0 if it cannot say")


class JobOutput(InSession):
    op: Literal["output"]
    job: str
    pieces: list[Piece]
    next: int


class JobEnded(InSession):
    op: Literal["job_end"]
    job: str
    exit_code: int | None = None
    signal: str | None = None
    killed: bool = Field(default=False, description="Through the host, by the agent, its user or us")
    handed_on: bool = Field(default=False, description="It goes on, as another session's")
    reason_shown: bool = Field(default=True, description="If we stopped it, the host has told the agent why")


class Happened(InSession):
    op: Literal["event"]
    event: dict[str, Any] = Field(description="`places` lists folders and files that it touched, for link.exclude")
    missed: int = Field(default=0, description="Events that the adapter had to drop before this")


class ToolCall(InSession):
    op: Literal["call"]
    id: int
    call_id: str = Field(default="", description="The host's own")
    tool: str
    arguments: Any
    catalogue: dict[str, str] = Field(default={}, description="For a search: the tools or skills, with descriptions")


class PlanWanted(InSession):
    op: Literal["plan"]
    id: int
    host: Offered
    signals: list[Signal] = Field(description="Those since the last time; all of them for a new link")


class NotHatched(InSession):
    op: Literal["not_hatched"]


class ModelWrote(Model):
    op: Literal["written"]
    id: str
    text: str = ""
    tokens: int = 0
    model: str = ""
    error: str | None = None


class Receipt(Model):
    op: Literal["delivered", "seen"]
    message: Id


Incoming = (
    Open
    | Close
    | JobBegan
    | JobOutput
    | JobEnded
    | Happened
    | ToolCall
    | PlanWanted
    | NotHatched
    | ModelWrote
    | Receipt
)
INCOMING: TypeAdapter[Incoming] = TypeAdapter(Annotated[Incoming, Field(discriminator="op")])
