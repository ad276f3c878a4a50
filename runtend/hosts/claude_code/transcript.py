"""Claude Code's transcripts as host-neutral events, live and in `replay`. Its jobs' starts and ends come out too."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runtend.hosts.sidecar.host import Event, Progress
from runtend.hosts.usage import Usage

_ROW_TYPES = ("user", "assistant", "summary", "file-history-snapshot", "queue-operation", "attachment", "system")
_NOT_TYPED = ("<local-command", "<system-reminder>", "<bash-std", "Caveat:")
_NOT_RUN = ("The user doesn't want", "[Request int", "<tool_use_error>Sibling tool", "<tool_use_error>Cancelled")
_PAID = ("input_tokens", "cache_creation_input_tokens", "output_tokens")
_NO_WORDS = "(no content)"
_EXIT_CODE = re.compile(r"Exit code (-?\d+)\n?")
_JOB_END = re.compile(r"<task-id>(\w+)</task-id>.*?<status>(\w+)</status>", re.DOTALL)
_JOB_EXIT_CODE = re.compile(r"exit code (-?\d+)\)?</summary>")


class ClaudeTranscript:
    def __init__(self) -> None:
        self.calls: dict[str, tuple[str, Any, int]] = {}  # Those with no result yet: the tool, its input and its batch.
        self._tasks: dict[str, dict[str, str]] = {}
        self._cut_off: set[str] = set()  # Calls that were running when their turn was cancelled.
        self._in_turn = False
        self._acted = False  # The model has said or called something in this turn.
        self._of_subagent: bool | None = None
        self._usage = Usage()

    @staticmethod
    def begins_with(row: dict[str, Any]) -> bool:
        return "sessionId" in row or row.get("type") in _ROW_TYPES

    @staticmethod
    def progress(row: dict[str, Any]) -> Progress | None:
        if row.get("operation") == "enqueue":
            return "delivered"
        if row.get("type") in ("user", "attachment"):
            return "seen"
        return None

    def translate(self, row: dict[str, Any]) -> list[Event]:
        # A subagent has a file of its own. Old versions put its rows among its parent's, where they do not count.
        if self._of_subagent is None and "isSidechain" in row:
            self._of_subagent = bool(row["isSidechain"])
        if row.get("isSidechain") and not self._of_subagent:
            events = ()
        else:
            events = self._events(row)
        if isinstance(cwd := row.get("cwd"), str):
            where = {"workdir": cwd, "places": [cwd]}
        else:
            where = {}
        return self._usage.attach([event | where | {"at": row.get("timestamp")} for event in events])

    def _events(self, row: dict[str, Any]) -> Iterator[Event]:
        match row.get("type"), row.get("subtype"):
            case "assistant", _:
                yield from self._reply(row["message"])
            case "user", _:
                content = row["message"]["content"]
                for block in content if isinstance(content, list) else ():
                    if block.get("type") == "tool_result":
                        yield from self._result(block, row.get("toolUseResult"))
                if (text := _text(content)) and not row.get("isMeta") and not row.get("isCompactSummary"):
                    yield from self._said(text, row.get("origin"))
            case "attachment", _ if (queued := row["attachment"]).get("type") == "queued_command":
                yield from self._said(_text(queued.get("prompt", "")), queued.get("origin"))
            case "queue-operation", _ if row.get("operation") == "enqueue":
                yield from _job_end(_text(row.get("content", "")))  # The agent hears of it only at its next step.
            case "system", _:
                yield from self._system(row.get("subtype"), str(row.get("content")))

    def _system(self, kind: object, content: str) -> Iterator[Event]:
        if kind == "compact_boundary":
            yield {"type": "compaction"}
        elif kind in ("turn_duration", "stop_hook_summary"):
            yield from self._end_turn()
        elif "[runtend] ended this turn" in content[:40]:
            yield from self._end_turn(cancelled=True)

    def _reply(self, message: dict[str, Any]) -> Iterator[Event]:
        batch = zlib.crc32(str(message.get("id")).encode())
        self._in_turn = True
        self._usage.note(message.get("id"), message.get("usage"), _PAID)
        if isinstance(message["content"], list):
            blocks = message["content"]
        else:
            blocks = []
        for block in blocks:
            if block.get("type") == "tool_use":
                self.calls[block["id"]], self._acted = (block["name"], block["input"], batch), True
        if (text := _text(message["content"])) and text != _NO_WORDS:
            self._acted = True
            if message.get("model") != "<synthetic>":  # The host's own words, such as an API error.
                yield {"type": "assistant_message", "text": text}
        # Each block of a reply has a row of its own, so words may follow a row of thinking.
        thinks = not text and any("thinking" in str(block.get("type")) for block in blocks)
        if message.get("stop_reason") == "end_turn" and not thinks:
            yield from self._end_turn()

    def _said(self, text: str, origin: dict[str, Any] | None) -> Iterator[Event]:
        if text.startswith("[Request interrupted"):
            yield from self._end_turn(cancelled=True)
        elif text.startswith("<task-notification>"):
            yield from _job_end(text)
            yield {"type": "host_notice"}
        elif (origin or {}).get("kind", "human") == "human" and not text.startswith((*_NOT_TYPED, "[runtend]")):
            yield {"type": "user_message", "text": text}

    def _end_turn(self, *, cancelled: bool = False) -> Iterator[Event]:
        if cancelled:
            self._cut_off = set(self.calls)
        if self._in_turn:
            if not (self._acted or cancelled):
                yield {"type": "assistant_message", "text": ""}
            self._in_turn = self._acted = False
            yield {"type": "turn_end", "cancelled": cancelled}

    def _result(self, block: dict[str, Any], details: object) -> Iterator[Event]:
        tool, given, batch = self.calls.pop(block["tool_use_id"], ("unknown", {}, 0))
        output = _text(block.get("content", ""))
        failed = bool(block.get("is_error"))
        if isinstance(details, dict):
            details = details
        else:
            details = {}
        if failed:
            exited = _EXIT_CODE.match(output)
        else:
            exited = None
        ran = tool == "Bash" and not failed and "backgroundTaskId" not in details
        if exited:
            exit_code = int(exited[1])
        elif ran:
            exit_code = 0
        else:
            exit_code = None
        # It may have finished, but the agent did not go on from it, so it is no step and begins no turn.
        cut_off = block["tool_use_id"] in self._cut_off
        yield {
            "type": "tool_result",
            "tool": tool,
            "input": given,
            "ok": not failed,
            "exit_code": exit_code,
            "cancelled": cut_off or bool(details.get("interrupted")) or output.startswith(_NOT_RUN),
            "output": output[exited.end() :] if exited else output,
            "batch": batch,
        }
        if tool == "Bash" and "backgroundTaskId" not in details:
            yield {"type": "call_end", "call": block["tool_use_id"], "exit_code": exit_code}
        if not failed:
            yield from self._effects(tool, given, details)

    def _effects(self, tool: str, given: dict[str, Any], details: dict[str, Any]) -> Iterator[Event]:
        if "backgroundOutputPath" in details:
            described = {"command": given.get("command", ""), "description": given.get("description", "")}
            job = {"job": details["backgroundTaskId"], "path": details["backgroundOutputPath"]}
            yield {"type": "job", "foreground": False} | job | described
        elif tool == "TaskStop" and "task_id" in details:
            yield {"type": "job_end", "job": details["task_id"], "killed": True}
        elif tool == "TodoWrite":
            yield {
                "type": "todo",
                "items": [{"text": todo["content"], "status": todo["status"]} for todo in given["todos"]],
            }
        elif tool in ("TaskCreate", "TaskUpdate"):
            name = str(given.get("taskId") or details.get("task", {}).get("id"))
            task = self._tasks.setdefault(name, {"text": f"task {name}", "status": "pending"})
            # A task is kept, so a status of the wrong form would spoil every later list.
            status = str(given.get("status") or task["status"])[:40]
            task |= {"text": given.get("subject", task["text"]), "status": status}
            self._tasks = {key: task for key, task in self._tasks.items() if task["status"] != "deleted"}
            yield {"type": "todo", "items": [dict(task) for task in self._tasks.values()][-50:]}


def subagent_transcripts(transcript: Path) -> list[Path]:
    return sorted((transcript.with_suffix("") / "subagents").glob("agent-*.jsonl"))


def _job_end(text: str) -> Iterator[Event]:
    if text.startswith("<task-notification>") and (ended := _JOB_END.search(text)):
        status = ended[2]
        code = _JOB_EXIT_CODE.search(text)
        if code:
            exit_code = int(code[1])
        elif status == "completed":
            exit_code = 0
        else:
            exit_code = None
        yield {"type": "job_end", "job": ended[1], "exit_code": exit_code, "killed": status in ("killed", "stopped")}


def _text(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content.strip()
    return "\n".join(block["text"] for block in content if block.get("type") == "text").strip()
