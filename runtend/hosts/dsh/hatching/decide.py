"""Decides whether a session may be hatched. The adapter then makes it."""

import os
import uuid
from pathlib import Path
from typing import Any

from runtend.hosts.dsh.hatching.family import Families
from runtend.link.bridge.session import AgentSession
from runtend.link.privacy import is_under, person_may_read
from runtend.link.tools.refusals import ToolError
from runtend.link.tools.specs import SpawnSession
from runtend.text.display import brief


def plan_child(asked: SpawnSession, call_id: str, parent: AgentSession) -> dict[str, Any]:
    limits = parent.context.settings.hatch
    families = Families(parent.context.home)
    cwd = _folder(asked.cwd, parent)
    child = f"session-{uuid.uuid5(uuid.NAMESPACE_OID, f'{parent.id} {call_id}')}"
    siblings = families.children(parent.id)
    if child not in siblings:
        if families.depth(parent.id) >= limits.max_depth:
            raise ToolError("HATCH_TOO_DEEP", f"hatch.max_depth is {limits.max_depth}")
        if len(siblings) >= limits.max_children:
            raise ToolError("HATCH_TOO_MANY", f"hatch.max_children is {limits.max_children}")
        families.set_parent(child, parent.id)
    return asked.model_dump() | {"session": child, "cwd": cwd}


def _folder(cwd: str, parent: AgentSession) -> str:
    settings = parent.context.settings
    shown = brief(cwd, 200)
    if not cwd.strip():
        raise ToolError("CWD_REQUIRED", "give the child's folder")
    if not Path(cwd).is_absolute():
        raise ToolError("CWD_NOT_ABSOLUTE", shown)
    if not os.path.isdir(cwd):  # noqa: PTH112 - Unlike Path's, this takes any string.
        raise ToolError("CWD_NOT_FOUND", f"{shown} is not a folder")
    roots = [*([Path(parent.cwd)] if parent.cwd else []), *settings.hatch.roots]
    if not is_under(Path(cwd), roots) or not person_may_read(Path(cwd), settings.link):
        raise ToolError("CWD_NOT_ALLOWED", f"{shown} is excluded, or not under this session's folder or hatch.roots")
    return os.path.realpath(cwd)
