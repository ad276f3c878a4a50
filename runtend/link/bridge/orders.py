"""What the link says to an adapter. `protocol.py` has what an adapter says to the link."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field, SerializeAsAny

from runtend.protocol.events import Seconds
from runtend.protocol.model import Model


class Order(Model):
    op: str


WriteOrder = Callable[[Order], None]  # It is called from any thread.


class Ready(Order):
    op: Literal["ready"] = "ready"
    auto_watch: bool = Field(description="Whether jobs are watched without the agent's asking")


class Closed(Order):
    """The link has flushed its spool, so the host need not wait for it."""

    op: Literal["closed"] = "closed"


class CallModel(Order):
    """Call the host's model, and answer with `ModelWrote`."""

    op: Literal["ask"] = "ask"
    id: str
    system: str
    text: str
    timeout_s: Seconds


class ToolAnswer(Order):
    op: Literal["result"] = "result"
    id: int
    text: str = Field(default="", description="For the model")
    error: str | None = Field(default=None, description="For the model, in place of the text")
    action: SerializeAsAny[Model] | None = Field(default=None, description="What a host's own tool leaves to the host")


class SessionOrder(Order):
    session: str


class Deliver(SessionOrder):
    """Show a message of the monitor's to the agent, and send a `Receipt` for each step of its way."""

    op: Literal["deliver"] = "deliver"
    id: str
    text: str
    wakes: bool = Field(description="It starts a turn, or ends a wait")
    shown: bool = Field(description="The person should see it too")


class Withdraw(SessionOrder):
    """Drop a message, unless the agent has seen it."""

    op: Literal["withdraw"] = "withdraw"
    id: str


class Tell(SessionOrder):
    """Show a notice of the link's own, which wakes nobody and needs no receipt."""

    op: Literal["tell"] = "tell"
    text: str


class Halt(SessionOrder):
    """End the agent's turn."""

    op: Literal["halt"] = "halt"


class Follow(SessionOrder):
    """Send a job's output from this cursor on, or say that the job has ended."""

    op: Literal["follow"] = "follow"
    job: str
    cursor: int


class Unfollow(SessionOrder):
    op: Literal["unfollow"] = "unfollow"
    job: str


class StopJob(SessionOrder):
    op: Literal["stop"] = "stop"
    job: str
    reason: str = Field(description="One line, for a host that tells the agent why")
    id: str = Field(description="Of the monitor's message, for a host that does not")
    text: str
