"""The tool that has the session's lessons stored at once."""

import time

from runtend.link.tools.refusals import ToolError, from_monitor
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.events import Milestone
from runtend.protocol.status import Supervision
from runtend.system.waiting import wait_until

HARVEST_WAIT_S = 4


def memory_harvest(_: Arguments, caller: Caller) -> str:
    return from_monitor(caller.session.id, lambda: _harvest(caller))


def _harvest(caller: Caller) -> str:
    before = _supervision(caller)

    # It goes through the spool, so that it comes after the steps that it is about.
    session = caller.session
    session.context.link.append([Milestone(type="harvest", session=session.id, at=time.time())])
    if not wait_until(lambda: _supervision(caller).harvests > before.harvests, HARVEST_WAIT_S, every_s=0.2):
        return "They are still being saved."

    stored = _supervision(caller).lessons - before.lessons
    if stored:
        return f"New fixes and decisions stored: {stored}."
    return "Nothing new. A fix is saved when an error repeats, you change something, and the same command then passes."


def _supervision(caller: Caller) -> Supervision:
    supervision = caller.monitor.session(caller.session.id).supervision
    if not supervision or "memory" in supervision.unavailable:
        raise ToolError("MEMORY_UNAVAILABLE", "link.jobs_only is on, or memory.enabled is off")
    return supervision


TOOL = Tool(
    name="memory_harvest",
    description="Save this session's fixes for memory_search now (also automatic).",
    arguments=Arguments,
    answer=memory_harvest,
)
