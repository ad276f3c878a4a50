"""The tool that tells how the monitor sees the session itself."""

import time

from runtend.link.tools.refusals import from_monitor
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.wording.session import describe_session


def observer_status(_: Arguments, caller: Caller) -> str:
    session = caller.session.id
    status = from_monitor(session, lambda: caller.monitor.session(session))
    return describe_session(status, time.time())


TOOL = Tool(
    name="observer_status",
    description="How runtend sees this session: streaks, steers left, cooldown, and what it cannot see.",
    arguments=Arguments,
    answer=observer_status,
    read_only=True,
)
