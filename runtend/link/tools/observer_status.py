"""The tool that tells how the monitor sees the session itself."""

import time

from runtend.link.tools.refusals import from_monitor
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.wording.session import describe_session

OUR_WORDS = (
    "A steer is a [runtend] message that says you seem stuck, and the cooldown is the pause before another. "
    "In act mode you get them, and in observe mode they are only recorded."
)


def observer_status(_: Arguments, caller: Caller) -> str:
    session = caller.session.id
    status = from_monitor(session, lambda: caller.monitor.session(session))
    return f"{describe_session(status, time.time())}\n\n{OUR_WORDS}"


TOOL = Tool(
    name="observer_status",
    description="Whether you seem stuck, and how your subagents are doing.",
    arguments=Arguments,
    answer=observer_status,
    read_only=True,
)
