"""The part of `install` that offers to allow the agent's tools that only read."""

import sys

import typer

from runtend.hosts.installing.installation import ToolPermissions
from runtend.link.tools.registry import TOOLS

_OFFER = """
{host} asks you before the agent calls one of runtend's tools, and an agent that you have left alone stalls there.
These only read: {tools}."""
_WAITING_TOOL = "watch_job"


def offer(permissions: ToolPermissions, host: str) -> bool | None:
    """Return True if the person agrees. Anything else is no choice, since a "no" leaves earlier rules alone."""
    tools = _prompting_readers(permissions)
    if not tools or not sys.stdin.isatty():
        return None
    print(_OFFER.format(host=host, tools=", ".join(tools)))
    return typer.confirm(f"Allow them in {permissions.file}", default=True) or None


def apply(permissions: ToolPermissions, host: str, allow: bool | None) -> None:
    """Do as was chosen, and say what still brings a prompt. With no choice, the host's settings stay as they are."""
    if allow is False:
        take_back(permissions)

    tools = _prompting_readers(permissions)
    if tools and allow:
        permissions.allow(tools)
        print(f"Allowed {', '.join(tools)} in {permissions.file}.")
    elif tools:
        print(f"{host} will ask before the agent calls {', '.join(tools)}; --allow-read-tools allows them.")

    if permissions.undecided([_WAITING_TOOL]):
        rule = permissions.rule_for(_WAITING_TOOL)
        print(f"{host} will ask before an agent waits for a job with {_WAITING_TOOL}, until you allow {rule}.")


def take_back(permissions: ToolPermissions) -> None:
    if permissions.take_back():
        print(f"Removed the rules that `install` had added to {permissions.file}.")


def _prompting_readers(permissions: ToolPermissions) -> list[str]:
    return permissions.undecided([tool.name for tool in TOOLS if tool.read_only])
