"""The list of DSH's own tools, and how the plugin learns of all the tools."""

from typing import Any

from runtend.hosts.dsh.tools import dev_tool_search, skill_load, skill_search, spawn_session
from runtend.link.tools.guidance import guidance
from runtend.link.tools.registry import TOOLS
from runtend.link.tools.tool import AnyTool

JOB_NAME = "a background job's id"
DSH_TOOLS: list[AnyTool] = [spawn_session.TOOL]
# These are offered only to a session with a reduced tool surface.
DISCOVERY_TOOLS: list[AnyTool] = [dev_tool_search.TOOL, skill_search.TOOL, skill_load.TOOL]


def standing_tools() -> list[AnyTool]:
    """Return the tools that the plugin gives to every session."""
    return [*TOOLS, *DSH_TOOLS]


def manifest() -> dict[str, Any]:
    """Return the prompt section and the tools as the plugin registers them, before its link has started."""
    return {
        "guidance": guidance(JOB_NAME, auto_watch=True),
        "guidanceWithoutAutoWatch": guidance(JOB_NAME, auto_watch=False),
        "tools": [_describe(tool) for tool in standing_tools()],
        "discovery": [_describe(tool) for tool in DISCOVERY_TOOLS],
    }


def _describe(tool: AnyTool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema()}
