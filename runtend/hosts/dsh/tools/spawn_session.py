"""The tool that hatches a session. It decides whether that is allowed, and the plugin's hatch.js then makes it."""

import os
import uuid
from pathlib import Path

from pydantic import ConfigDict, Field

from runtend.hosts.dsh.families import Families
from runtend.link.bridge.session import AgentSession
from runtend.link.privacy import is_under, person_may_read
from runtend.link.tools.refusals import ToolError
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.model import Model
from runtend.text.display import brief


class SpawnSessionArguments(Arguments):
    # The model must give `cwd`. It has a default only so that its absence gets an error of its own.
    model_config = ConfigDict(json_schema_extra={"required": ["prompt", "cwd"]})

    cwd: str = Field(default="", description="Absolute, under yours")
    items: list[str] = Field(default=[], max_length=100, description="The plan, as messages")
    prompt: str = Field(min_length=1)
    inherit: bool = Field(default=True, description="Use your model")


class ChildPlan(Model):
    """A session for the plugin to make."""

    session: str
    cwd: str
    items: list[str]
    prompt: str
    inherit: bool


def spawn_session(asked: SpawnSessionArguments, caller: Caller) -> ChildPlan:
    parent = caller.session
    # The id follows from the call, so that a call that the host repeats makes one session.
    child = f"session-{uuid.uuid5(uuid.NAMESPACE_OID, f'{parent.id} {caller.call_id}')}"
    with parent.lock:
        _check_folder(asked.cwd, parent)
        _record_child(child, parent)
    cwd = os.path.realpath(asked.cwd)
    return ChildPlan(session=child, cwd=cwd, items=asked.items, prompt=asked.prompt, inherit=asked.inherit)


def _check_folder(cwd: str, parent: AgentSession) -> None:
    shown = brief(cwd, 200)
    if not cwd.strip():
        raise ToolError("CWD_REQUIRED", "give the child's folder")
    if not Path(cwd).is_absolute():
        raise ToolError("CWD_NOT_ABSOLUTE", shown)
    if not os.path.isdir(cwd):  # noqa: PTH112 - Unlike Path's, this takes any string.
        raise ToolError("CWD_NOT_FOUND", f"{shown} is not a folder")

    settings = parent.context.settings
    roots = list(settings.hatch.roots)
    if parent.cwd:
        roots.append(Path(parent.cwd))
    if not is_under(Path(cwd), roots) or not person_may_read(Path(cwd), settings.link):
        raise ToolError("CWD_NOT_ALLOWED", f"{shown} is excluded, or not under this session's folder or hatch.roots")


def _record_child(child: str, parent: AgentSession) -> None:
    """Add the child to its family, if the limits allow one more."""
    limits = parent.context.settings.hatch
    families = Families(parent.context.home)
    siblings = families.children(parent.id)
    if child in siblings:
        return
    if families.depth(parent.id) >= limits.max_depth:
        raise ToolError("HATCH_TOO_DEEP", f"hatch.max_depth is {limits.max_depth}")
    if len(siblings) >= limits.max_children:
        raise ToolError("HATCH_TOO_MANY", f"hatch.max_children is {limits.max_children}")
    families.add(child, parent.id)


TOOL = Tool(
    name="spawn_session",
    description="Start a separate session on a plan agreed with the user. You hear when it is done.",
    arguments=SpawnSessionArguments,
    answer=spawn_session,
)
