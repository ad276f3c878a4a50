"""The tool with which an agent says whether a message was of use."""

from pydantic import Field

from runtend.errors import RefusedError
from runtend.link.tools.refusals import ToolError, from_monitor
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.limits import ID_PATTERN


class RateMessageArguments(Arguments):
    message_id: str = Field(pattern=ID_PATTERN)
    useful: bool


def rate_message(asked: RateMessageArguments, caller: Caller) -> str:
    from_monitor(caller.session.id, lambda: _send_rating(asked, caller))
    if asked.useful:
        return "Noted."
    return "Noted. It will not be repeated, and your user can see and undo this."


def _send_rating(asked: RateMessageArguments, caller: Caller) -> None:
    try:
        caller.monitor.rate(asked.message_id, useful=asked.useful, agent=caller.session.id)
    except RefusedError as refusal:
        raise ToolError("NOT_RATED", str(refusal)) from None


TOOL = Tool(
    name="rate_message",
    description="Rate a [runtend] message. Say not useful only if you checked; that stops repeats.",
    arguments=RateMessageArguments,
    answer=rate_message,
)
