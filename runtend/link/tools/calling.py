"""Checks a tool call's arguments, and hands it to its tool."""

from typing import Any

from pydantic import ValidationError

from runtend.hosts.dsh.hatching.decide import plan_child
from runtend.hosts.dsh.surface.planner import dev_tool_search
from runtend.hosts.dsh.surface.search import search
from runtend.link.bridge.protocol import ToolCall
from runtend.link.bridge.session import AgentSession
from runtend.link.tools import specs
from runtend.link.tools.memory_tools import memory_harvest, memory_search
from runtend.link.tools.refusals import ToolError
from runtend.link.tools.watch_tools import rate_message, watch_job, watch_status
from runtend.text.display import brief


def answer(call: ToolCall, session: AgentSession) -> dict[str, Any]:
    """The `text` for the model, or a child for the adapter to `hatch`. Raises `ToolError`."""
    client = session.context.link.client
    match _arguments(call):
        case specs.WatchJob() as asked:
            text = watch_job(asked, session, client)
        case specs.WatchStatus(job_id=name):
            text = watch_status(name, session, client)
        case specs.RateMessage() as asked:
            text = rate_message(asked, session, client)
        case specs.MemorySearch(query=query):
            text = memory_search(query, session, client)
        case specs.MemoryHarvest():
            text = memory_harvest(session, client)
        case specs.SpawnSession() as asked:
            with session.lock:
                return {"hatch": plan_child(asked, call.call_id, session)}
        case specs.DevToolSearch() as asked:
            text = dev_tool_search(asked, call.catalogue)
        case specs.SkillSearch(query=query):
            text = search(query, call.catalogue)
        case _:
            text = watch_status(None, session, client)
    return {"text": text}


def _arguments(call: ToolCall) -> specs.Arguments:
    try:
        return (specs.TOOLS | specs.DISCOVERY)[call.tool].model_validate(call.arguments)
    except KeyError:
        raise ToolError("UNKNOWN_TOOL", f"{call.tool}; run `runtend install` again") from None
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()]
        raise ToolError("INVALID_ARGUMENTS", brief("; ".join(problems), 400)) from None
