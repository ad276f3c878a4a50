"""What a tool is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from runtend.link.bridge.session import AgentSession
from runtend.protocol.client import MonitorApi
from runtend.protocol.model import Model

# Every byte of a schema is sent with every request to the model.
_SHOWN_OF_AN_ARGUMENT = ("type", "items", "description")


class Arguments(BaseModel):
    """The base of a tool's arguments. One class both checks them and describes them to the model."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Caller:
    """Who has called a tool. A tool runs on a thread of its own, and takes `session.lock` for the session's jobs."""

    session: AgentSession
    monitor: MonitorApi
    call_id: str  # The host's own, which is the same if the host repeats the call.


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str  # For the model.
    arguments: type[A]
    # It returns the text for the model, or raises `ToolError`. A host's own tool may return an action for that host.
    answer: Callable[[A, Caller], str | Model]
    read_only: bool = False  # A host may then run it without asking its user.
    stop_argument: str | None = None  # The argument that lets the monitor end a job, which a host may hide.
    needs_running_job: bool = False  # An adapter that learns of jobs late then waits for the one that `job_id` names.

    def schema(self) -> dict[str, Any]:
        """Return the arguments' JSON schema, with their types and descriptions alone."""
        full = self.arguments.model_json_schema()
        properties = {name: _shown(argument) for name, argument in full["properties"].items()}
        schema = {"type": "object", "properties": properties}
        if "required" in full:
            schema["required"] = full["required"]
        return schema


AnyTool = Tool[Any]


def find_tool(name: str, tools: Iterable[AnyTool]) -> AnyTool | None:
    for tool in tools:
        if tool.name == name:
            return tool
    return None


def _shown(argument: dict[str, Any]) -> dict[str, Any]:
    if "anyOf" in argument:  # It is optional: its own type comes first, and then null.
        argument = argument["anyOf"][0] | argument
    return {key: value for key, value in argument.items() if key in _SHOWN_OF_AN_ARGUMENT}
