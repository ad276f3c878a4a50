"""The tool that finds and unlocks the tools that a reduced surface hides."""

from pydantic import Field

from runtend.hosts.dsh.tools.search import SearchArguments, search
from runtend.link.tools.tool import Caller, Tool


class DevToolSearchArguments(SearchArguments):
    query: str = Field(default="", description="What you need; empty lists all")
    unlock: list[str] = Field(default=[], max_length=200, description="Names to unlock for the rest of the session")


def dev_tool_search(asked: DevToolSearchArguments, _: Caller) -> str:
    """Return the text alone. The unlocking follows from this call being in the session's log."""
    known = [name for name in asked.unlock if name in asked.catalogue]
    unknown = [name for name in asked.unlock if name not in asked.catalogue]

    parts = []
    if known:
        parts.append(f"Unlocked from your next step on: {', '.join(known)}.")
    if unknown:
        parts.append(f"No such tool: {', '.join(unknown)}.")
    if asked.query or not known:
        parts.append(search(asked.query, asked.catalogue))
        parts.append("To use one, call this again with its name in `unlock`.")
    return "\n".join(parts)


TOOL = Tool(
    name="dev_tool_search",
    description=(
        "More tools exist than are shown: files, search, web, TODO lists, subagents and others. Find and unlock them."
    ),
    arguments=DevToolSearchArguments,
    answer=dev_tool_search,
    read_only=True,
)
