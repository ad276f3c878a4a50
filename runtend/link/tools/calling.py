"""Checks a tool call's arguments, and hands it to its tool."""

import logging
from collections.abc import Callable, Sequence

from pydantic import ValidationError

from runtend.link.bridge.orders import ToolAnswer
from runtend.link.bridge.protocol import ToolCall
from runtend.link.bridge.session import AgentSession
from runtend.link.tools.refusals import ToolError
from runtend.link.tools.tool import AnyTool, Caller, find_tool
from runtend.protocol.model import Model
from runtend.text.display import brief, printable

log = logging.getLogger(__name__)

MAX_FAULT_CHARS = 200
MAX_PROBLEMS_CHARS = 400


def answer_call(call: ToolCall, tools: Sequence[AnyTool], session_of: Callable[[ToolCall], AgentSession]) -> ToolAnswer:
    """Return the call's answer or its error. A model is waiting, so this never raises."""
    try:
        answer = _run(call, tools, session_of(call))
    except ToolError as error:
        return ToolAnswer(id=call.id, error=str(error))
    except Exception as error:
        log.exception("a tool call failed")
        fault = printable(str(error))[:MAX_FAULT_CHARS]
        return ToolAnswer(id=call.id, error=f"LINK_FAILED: {type(error).__name__}: {fault}")

    if isinstance(answer, str):
        return ToolAnswer(id=call.id, text=answer)
    return ToolAnswer(id=call.id, action=answer)


def _run(call: ToolCall, tools: Sequence[AnyTool], session: AgentSession) -> str | Model:
    tool = find_tool(call.tool, tools)
    if not tool:
        raise ToolError("UNKNOWN_TOOL", f"{call.tool}; run `runtend install` again")

    try:
        asked = tool.arguments.model_validate(call.arguments)
    except ValidationError as error:
        raise ToolError("INVALID_ARGUMENTS", _describe_problems(error)) from None
    return tool.answer(asked, Caller(session, session.context.link.client, call.call_id))


def _describe_problems(error: ValidationError) -> str:
    problems = []
    for problem in error.errors():
        argument = ".".join(str(part) for part in problem["loc"])
        problems.append(f"{argument}: {problem['msg']}")
    return brief("; ".join(problems), MAX_PROBLEMS_CHARS)
