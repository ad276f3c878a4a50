"""The tool that tells how one of the session's watches is doing, or lists them all."""

import time

from runtend.link.tools.refusals import ToolError, from_monitor
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.wording.for_agent import list_watches, report_on
from runtend.text.display import brief


class WatchStatusArguments(Arguments):
    job_id: str | None = None


def watch_status(asked: WatchStatusArguments, caller: Caller) -> str:
    return from_monitor(caller.session.id, lambda: _describe(asked.job_id, caller))


def _describe(name: str | None, caller: Caller) -> str:
    session = caller.monitor.session(caller.session.id)
    if not name:
        return list_watches(session)

    # Only this session's watches, although the user's token could read more.
    for watch in session.watches:
        if name in (watch.id, watch.job):
            return report_on(caller.monitor.watch(watch.id), time.time())
    raise ToolError("NOT_WATCHED", f"{brief(name, 80)} is not watched; if it is a job, call watch_job")


TOOL = Tool(
    name="watch_status",
    description="How a job is doing. Default: list all.",
    arguments=WatchStatusArguments,
    answer=watch_status,
    read_only=True,
)
