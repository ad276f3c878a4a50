"""Translates the rows of a DSH session's log into host-neutral events.

The plugin forwards the same rows while they are written, so a live session and `replay` cannot differ.
"""

from runtend.hosts.dsh.exit_status import ExitStatus, read_exit_status
from runtend.hosts.dsh.needs import NeedReader
from runtend.hosts.dsh.rows import Fields, arguments_of, result_in, text_of
from runtend.hosts.dsh.timekeeper import DshTimekeeper
from runtend.hosts.transcripts.reader import Row, TranscriptReader
from runtend.hosts.transcripts.usage import Usage
from runtend.link.sessions.raw_events import (
    AnyRawEvent,
    RawAssistantMessage,
    RawCompaction,
    RawHostNotice,
    RawTodo,
    RawTodoItem,
    RawToolResult,
    RawTurnEnd,
    RawUserMessage,
)

# The plugin forwards only these.
FORWARDED_ROWS = (
    "user/message",
    "assistant/message",
    "tool/call",
    "tool/result",
    "tool/ptc-dispatch-start",
    "tool/ptc-dispatch",
    "approval/asked",
    "approval/decided",
    "todo/write",
    "turn/end",
    "compaction/end",
)
PAID_TOKENS = ("inputTokens", "cacheWriteTokens", "outputTokens")
SHELL_TOOLS = ("bash", "pwsh")
# These errors say that the turn was cut short, and not that the call was wrong.
CANCELLED_CODES = ("ABORTED", "ABORTED_BEFORE_DISPATCH", "TOOL_NOT_STARTED", "TOOL_OUTCOME_UNKNOWN")
REPEAT_REMINDER = "repeat-tool-reminder"


class DshTranscript(TranscriptReader):
    def __init__(self) -> None:
        self._calls: dict[str, Fields] = {}  # Those with no result yet, by id.
        self._reply = 0  # Identifies the model's latest reply. The calls that it makes at once are one batch.
        self._usage = Usage()
        self.needs = NeedReader()

    def recognises(self, row: Row) -> bool:
        is_header = row.get("type") == "session" and "version" in row
        return is_header or "/" in str(row.get("type"))

    def timekeeper(self) -> DshTimekeeper:
        return DshTimekeeper()

    def time_of(self, row: Row) -> object:
        return row.get("time")

    def translate(self, row: Row) -> list[AnyRawEvent]:
        if _is_rewrite(row):
            return []
        if row.get("type") == "tool/call":
            self._calls[row["data"]["callId"]] = row["data"]

        events: list[AnyRawEvent] = [*self.needs.read(row)]
        event = self._event(row)
        if event:
            events += self._usage.attach([event])
        return events

    def _event(self, row: Row) -> AnyRawEvent | None:
        data = row.get("data") or {}
        match row.get("type"):
            case "user/message":
                return _user_message(data)
            case "assistant/message":
                # The row's own number is the same for a link that has started in the middle of the session.
                self._reply = int(row.get("seq", self._reply + 1))
                self._usage.note(self._reply, data.get("usage"), PAID_TOKENS)
                return _assistant_message(data["message"].get("content"))
            case "tool/result":
                result = result_in(data["message"])
                call = self._calls.pop(result["toolCallId"], {})
                return _tool_result(call, data | result, self._reply)
            case "tool/ptc-dispatch":  # A call from inside `run_code` has one row, which holds its result too.
                return _tool_result(data, data, self._reply)
            case "todo/write":
                items = [RawTodoItem(text=item["content"], status=item["status"]) for item in data["todos"]]
                return RawTodo(items=items)
            case "turn/end":
                reason = data.get("reason") or {}
                return RawTurnEnd(cancelled=reason.get("kind") == "aborted")
            case "compaction/end":
                return RawCompaction()
        return None


def _is_rewrite(row: Row) -> bool:
    """Return whether the row only replaces an earlier one in the model's context, as when a long result is pruned."""
    operation = row.get("surfaceOp")
    return isinstance(operation, dict) and operation.get("op") == "replace"


def _user_message(data: Fields) -> AnyRawEvent | None:
    """Translate a row of the user's role, which DSH also gives to whatever it or a plugin injects."""
    source = data.get("source") or {}
    kind = source.get("kind")
    starts_hatched_session = kind == "runtend-hatch" and source.get("prompt")
    if kind == "user" or starts_hatched_session:
        return RawUserMessage(text=text_of(data["content"]))
    if REPEAT_REMINDER in f"{kind} {source.get('plugin')}":  # Older logs have the kind `plugin`, and its name apart.
        return RawHostNotice(about_repeats=True)
    if source.get("form") == "notice" and kind != "runtend":
        return RawHostNotice()
    return None


def _assistant_message(blocks: list[Fields] | None) -> AnyRawEvent | None:
    text = text_of(blocks)
    makes_calls = any(block.get("type") == "tool-call" for block in blocks or [])
    if makes_calls and not text:
        return None
    return RawAssistantMessage(text=text)


def _tool_result(call: Fields, result: Fields, batch: int) -> RawToolResult:
    tool = call.get("name", "unknown")
    given = arguments_of(call)
    output = text_of(result["content"])
    error = result.get("error") or {}

    if result.get("isError"):
        status = ExitStatus(ok=False)
    elif tool in SHELL_TOOLS:
        status = read_exit_status(given, output, result.get("meta"))
    else:
        status = ExitStatus(ok=True)
    return RawToolResult(
        tool=tool,
        input=given,
        ok=status.ok,
        exit_code=status.code,
        cancelled=error.get("code") in CANCELLED_CODES,
        output=output,
        batch=batch,
    )
