"""The one list of the tools that every host offers, in the order in which a model is shown them."""

from runtend.link.tools import (
    job_log,
    memory_harvest,
    memory_search,
    observer_status,
    rate_message,
    watch_job,
    watch_status,
)
from runtend.link.tools.tool import AnyTool

TOOLS: list[AnyTool] = [
    watch_job.TOOL,
    watch_status.TOOL,
    job_log.TOOL,
    observer_status.TOOL,
    rate_message.TOOL,
    memory_search.TOOL,
    memory_harvest.TOOL,
]
