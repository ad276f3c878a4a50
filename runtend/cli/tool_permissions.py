"""The part of `install` that offers to let the agent call runtend's tools without a prompt."""

import sys

import typer

from runtend.hosts.installing.installation import ToolPermissions
from runtend.link.tools import watch_job
from runtend.link.tools.registry import TOOLS

_READERS_OFFER = """
{host} asks you before the agent calls one of runtend's tools, and an agent that you have left alone stalls there.
These only read: {tools}."""
_WAITING_OFFER = """
An agent needs watch_job to wait for a line or a port. It runs nothing, and changes no file of yours.
It can have any file in the project or the temp folder read as a log, even one that {host}'s own rules deny."""
_WAITING_TOOL = watch_job.TOOL.name


def choose(permissions: ToolPermissions, host: str, allow_readers: bool | None, *, may_stop: bool) -> list[str]:
    """Return the tools to allow. The person is asked, unless an option has decided."""
    if allow_readers:
        return _prompting_readers(permissions)
    if allow_readers is False or not sys.stdin.isatty():
        return []

    chosen = []
    readers = _prompting_readers(permissions)
    if readers:
        print(_READERS_OFFER.format(host=host, tools=", ".join(readers)))
        if typer.confirm(f"Allow them in {permissions.file}", default=True):
            chosen += readers
    if not may_stop and permissions.undecided([_WAITING_TOOL]):  # A call that may end a job deserves its prompt.
        print(_WAITING_OFFER.format(host=host))
        # Pressing Enter must not open a way round the user's own rules.
        if typer.confirm(f"Allow it in {permissions.file}", default=False):
            chosen.append(_WAITING_TOOL)
    return chosen


def allow(permissions: ToolPermissions, host: str, tools: list[str]) -> None:
    """Allow these tools, and say which still bring a prompt."""
    if tools:
        permissions.allow(tools)
        print(f"Allowed {', '.join(tools)} in {permissions.file}.")

    readers = _prompting_readers(permissions)
    if readers:
        print(f"{host} will ask before the agent calls {', '.join(readers)}; --allow-read-tools allows them.")
    if permissions.undecided([_WAITING_TOOL]):
        rule = permissions.rule_for(_WAITING_TOOL)
        print(f"{host} will ask before an agent waits for a job with {_WAITING_TOOL}, until you allow {rule}.")


def take_back(permissions: ToolPermissions) -> None:
    if permissions.take_back():
        print(f"Removed the rules that `install` had added to {permissions.file}.")


def _prompting_readers(permissions: ToolPermissions) -> list[str]:
    return permissions.undecided([tool.name for tool in TOOLS if tool.read_only])
