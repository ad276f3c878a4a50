"""Reads Claude Code's transcripts, both live and in `replay`."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runtend.hosts.claude_code.timekeeper import ClaudeTimekeeper
from runtend.hosts.claude_code.tool_results import ClaudeResults, text_of, workdir_of
from runtend.hosts.sidecar.reports import JobFinished
from runtend.hosts.transcripts.reader import HostEvent, LiveReader, OpenCall, Progress, Row
from runtend.hosts.transcripts.times import parse_time
from runtend.hosts.transcripts.usage import Usage
from runtend.link.sessions.raw_events import (
    RawAssistantMessage,
    RawCompaction,
    RawEvent,
    RawHostNotice,
    RawNeeds,
    RawTurnEnd,
    RawUserMessage,
)

PAID_TOKENS = ("input_tokens", "cache_creation_input_tokens", "output_tokens")
_ROW_TYPES = ("user", "assistant", "summary", "file-history-snapshot", "queue-operation", "attachment", "system")
_NOT_TYPED_BY_THE_USER = ("<local-command", "<system-reminder>", "<bash-std", "Caveat:", "[runtend]")
_NO_WORDS = "(no content)"
_HOSTS_OWN_MODEL = "<synthetic>"  # Claude Code writes its own words under this name.
_HALTED = "[runtend] ended this turn"  # The mod logs this, and Claude Code puts the plugin's name in front.
_HALTED_WITHIN_CHARS = 40
_COMMAND_NAME = re.compile(r"<command-name>(.*?)</command-name>")
_COMMAND_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)
_TASK_NOTICE = "<task-notification>"
_JOB_END = re.compile(r"<task-id>(?P<job>\w+)</task-id>.*?<status>(?P<status>\w+)</status>", re.DOTALL)
_JOB_EXIT_CODE = re.compile(r"exit code (-?\d+)\)?</summary>")
_UNKNOWN_CALL = OpenCall("unknown", {}, 0)

Events = Iterator[RawEvent | HostEvent]


class ClaudeTranscript(LiveReader):
    def __init__(self) -> None:
        super().__init__()
        self.workdir = ""  # Where the agent last was.
        self._results = ClaudeResults()
        self._usage = Usage()
        self._cut_off: set[str] = set()  # Calls that were running when their turn was cancelled.
        self.in_turn = False  # From the model's first reply on.
        self._acted = False  # The model has said or called something in this turn.
        self._is_subagents_own: bool | None = None

    def recognises(self, row: Row) -> bool:
        return "sessionId" in row or row.get("type") in _ROW_TYPES

    def timekeeper(self) -> ClaudeTimekeeper:
        return ClaudeTimekeeper()

    def progress(self, row: Row) -> Progress | None:
        if row.get("operation") == "enqueue":
            return "delivered"
        if row.get("type") in ("user", "attachment"):
            return "seen"
        return None

    def translate(self, row: Row) -> list[RawEvent | HostEvent]:
        # A subagent has a file of its own. Old versions put its rows among its parent's, where they do not count.
        if self._is_subagents_own is None and "isSidechain" in row:
            self._is_subagents_own = bool(row["isSidechain"])
        if row.get("isSidechain") and not self._is_subagents_own:
            return []

        workdir = workdir_of(row)
        self.workdir = workdir or self.workdir
        events = []
        for event in self._events(row):
            if workdir and isinstance(event, RawEvent):
                event = event.model_copy(update={"places": [workdir]})
            events.append(event)
        return self._usage.attach(events)

    def end_unrecorded_turn(self) -> RawTurnEnd:
        """End a turn that no row ends, such as a slash command, or one that was cancelled before the model spoke."""
        end = RawTurnEnd(cancelled=not self._acted)
        self.in_turn = False
        self._acted = False
        return end

    def _events(self, row: Row) -> Events:
        match row.get("type"):
            case "assistant" if row.get("isApiErrorMessage"):
                yield from self._turn_died(text_of(row["message"]["content"]))
            case "assistant":
                yield from self._reply(row)
            case "user":
                yield from self._from_user(row)
            case "attachment" if row["attachment"].get("type") == "queued_command":
                queued = row["attachment"]
                yield from self._said(text_of(queued.get("prompt", "")), queued.get("origin"))
            case "queue-operation" if row.get("operation") == "enqueue":
                # The agent hears of a job's end only at its next step, which may be much later.
                yield from _job_end(text_of(row.get("content", "")))
            case "system":
                yield from self._system(row.get("subtype"), str(row.get("content")))

    def _reply(self, row: Row) -> Events:
        message = row["message"]
        self.in_turn = True
        self._usage.note(message.get("id"), message.get("usage"), PAID_TOKENS)

        blocks = _blocks(message["content"])
        batch = zlib.crc32(str(message.get("id")).encode())
        for block in blocks:
            if block.get("type") == "tool_use":
                made_at = parse_time(row.get("timestamp"))
                self.calls[block["id"]] = OpenCall(block["name"], block["input"], batch, made_at)
                self._acted = True

        text = text_of(message["content"])
        if text and text != _NO_WORDS:
            self._acted = True
            if message.get("model") != _HOSTS_OWN_MODEL:
                yield RawAssistantMessage(text=text)

        # Each block of a reply has a row of its own, so words may follow a row of thinking.
        only_thinks = not text and any("thinking" in str(block.get("type")) for block in blocks)
        if message.get("stop_reason") == "end_turn" and not only_thinks:
            yield from self._end_turn()

    def _turn_died(self, error: str) -> Events:
        """Claude Code writes the error as a reply once it has given up. Its retries have rows of another type."""
        self.in_turn = True
        self._acted = True
        yield RawNeeds(needs="failed", asked=error)
        yield from self._end_turn()

    def _from_user(self, row: Row) -> Events:
        content = row["message"]["content"]
        for block in _blocks(content):
            if block.get("type") == "tool_result":
                call = self.calls.pop(block["tool_use_id"], _UNKNOWN_CALL)
                # Such a call may have finished, but the agent did not go on from it, so it begins no turn.
                cut_off = block["tool_use_id"] in self._cut_off
                yield from self._results.translate(row, block, call, cut_off=cut_off)

        text = text_of(content)
        if text and not row.get("isMeta") and not row.get("isCompactSummary"):
            yield from self._said(text, row.get("origin"))

    def _said(self, text: str, origin: dict[str, Any] | None) -> Events:
        if text.startswith("[Request interrupted"):
            yield from self._end_turn(cancelled=True)
        elif text.startswith(_TASK_NOTICE):
            yield from _job_end(text)
            yield RawHostNotice()
        elif _is_from_a_person(origin) and not text.startswith(_NOT_TYPED_BY_THE_USER):
            yield RawUserMessage(text=_as_typed(text))

    def _system(self, kind: object, content: str) -> Events:
        if kind == "compact_boundary":
            yield RawCompaction()
        elif kind in ("turn_duration", "stop_hook_summary"):
            yield from self._end_turn()
        elif _HALTED in content[:_HALTED_WITHIN_CHARS]:
            yield from self._end_turn(cancelled=True)

    def _end_turn(self, *, cancelled: bool = False) -> Events:
        if cancelled:
            self._cut_off = set(self.calls)
        if not self.in_turn:
            return
        if not self._acted and not cancelled:
            yield RawAssistantMessage(text="")
        self.in_turn = False
        self._acted = False
        yield RawTurnEnd(cancelled=cancelled)


def subagent_transcripts(transcript: Path) -> list[Path]:
    return sorted((transcript.with_suffix("") / "subagents").glob("agent-*.jsonl"))


def _blocks(content: object) -> list[dict[str, Any]]:
    if isinstance(content, list):
        return content
    return []


def _is_from_a_person(origin: dict[str, Any] | None) -> bool:
    return not origin or origin.get("kind", "human") == "human"


def _as_typed(text: str) -> str:
    """Return a slash command without the markup that Claude Code stores it in, and other text as it is."""
    if not text.startswith("<command-"):
        return text
    words = _COMMAND_NAME.findall(text) + _COMMAND_ARGUMENTS.findall(text)
    return " ".join(words).strip() or text


def _job_end(text: str) -> Events:
    """Yield the end of a job, if the text is Claude Code's notice of one."""
    if not text.startswith(_TASK_NOTICE):
        return
    ended = _JOB_END.search(text)
    if not ended:
        return

    exited = _JOB_EXIT_CODE.search(text)
    if exited:
        exit_code = int(exited[1])
    elif ended["status"] == "completed":
        exit_code = 0
    else:
        exit_code = None
    yield JobFinished(ended["job"], exit_code, killed=ended["status"] in ("killed", "stopped"))
