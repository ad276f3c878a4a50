"""The tool that finds lessons."""

from pydantic import Field

from runtend.detect.memory.lessons import describe_lessons, is_proven
from runtend.link.tools.refusals import from_monitor
from runtend.link.tools.tool import Arguments, Caller, Tool

MAX_QUERY_CHARS = 4000


class MemorySearchArguments(Arguments):
    query: str = Field(min_length=1, max_length=MAX_QUERY_CHARS)


def memory_search(asked: MemorySearchArguments, caller: Caller) -> str:
    query = caller.session.context.redactor.label(asked.query, MAX_QUERY_CHARS)
    lessons = from_monitor(caller.session.id, lambda: caller.monitor.search_lessons(query))
    return describe_lessons([lesson for lesson in lessons if is_proven(lesson)])


TOOL = Tool(
    name="memory_search",
    description="Find how an error was fixed before, or past decisions.",
    arguments=MemorySearchArguments,
    answer=memory_search,
    read_only=True,
)
