"""Codex's rollout files as host-neutral events, live and in `replay`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from runtend.hosts.sidecar.host import Event, Progress
from runtend.hosts.usage import Usage

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Process \w+ with|Exit code|Original token|Total output|Command).*\n)+Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:Process exited with code|Exit code:) (-?\d+)")
_RUNNING = re.compile(r"Process running with session ID (\d+)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_REFUSED = (
    "failed to parse",
    "unsupported call",
    "apply_patch verification failed",
    "exec_command failed",
    "write_stdin failed",
)
_CODE_MODE = ("exec", "wait")  # What such a script runs has rows of its own.


class CodexTranscript:
    def __init__(self) -> None:
        self.calls: dict[str, tuple[str, Any, int]] = {}  # Those with no result yet: the tool, its input and its batch.
        self.turn: str | None = None
        self._batch = 0
        self._empty = False  # Nothing has come of this turn so far.
        self._workdirs: dict[str, str] = {}  # Of jobs.
        self._usage = Usage()

    @staticmethod
    def begins_with(row: dict[str, Any]) -> bool:
        return "payload" in row

    @staticmethod
    def progress(row: dict[str, Any]) -> Progress | None:
        if row.get("type") == "response_item":
            return "seen"
        return None

    def translate(self, row: dict[str, Any]) -> list[Event]:
        kind = row.get("type")
        payload = row.get("payload") or {}
        if kind == "response_item":
            events = self._item(payload)
        elif kind == "event_msg":
            events = self._event(payload)
        else:
            events = ()
        found = [event | {"at": row.get("timestamp")} for event in events]
        self._empty &= all(event["type"] == "user_message" for event in found) and payload.get("type") != "error"
        return self._usage.attach(found)

    def _event(self, payload: dict[str, Any]) -> Iterator[Event]:
        item = payload.get("item") or {}
        match item.get("type") if payload.get("type") == "item_completed" else payload.get("type"):
            case "task_started":
                self.turn = payload.get("turn_id")
                self._empty = True
            case "task_complete" | "turn_aborted" as how:
                if self._empty and how == "task_complete" and not payload.get("error"):
                    yield {"type": "assistant_message", "text": ""}
                self.turn = None
                self.calls = {}
                yield {"type": "turn_end", "cancelled": how == "turn_aborted"}
            case "user_message" | "UserMessage":
                if not (text := _text(item["content"] if item else payload["message"])).startswith("[runtend]"):
                    yield {"type": "user_message", "text": text}
            case "agent_message" | "AgentMessage":
                yield {"type": "assistant_message", "text": _text(item["content"] if item else payload["message"])}
            case "token_count" if isinstance(info := payload.get("info"), dict):  # It repeats until the next reply.
                paid = ("input_tokens", "output_tokens")
                self._usage.note(
                    info.get("total_token_usage"), info.get("last_token_usage"), paid, "cached_input_tokens"
                )
            case "context_compacted" | "ContextCompaction":
                yield {"type": "compaction"}
            case "CommandExecution" | "FileChange" if item["id"].startswith("exec-"):
                yield self._in_code_mode(item)

    def _in_code_mode(self, item: dict[str, Any]) -> Event:
        result = {"type": "tool_result", "ok": item.get("status") == "completed", "batch": self._batch}
        if item["type"] == "FileChange":
            changes = item.get("changes") or {}
            return result | {
                "tool": "apply_patch",
                "input": {"path": next(iter(changes), ""), "edits": changes},
                "places": list(changes),
            }
        ran = {"exit_code": item.get("exit_code"), "output": item.get("aggregated_output")}
        ran["places"] = [unquote(str(item.get("cwd", "")).removeprefix("file://"))]
        return result | ran | {"tool": "exec_command", "input": {"cmd": item["command"][-1]}}

    def _item(self, item: dict[str, Any]) -> Iterator[Event]:
        if item.get("type") in ("function_call", "custom_tool_call"):
            self._batch = self._batch + (not self.calls)
            self._empty = False
            given = item.get("arguments", item.get("input", ""))
            with suppress(ValueError, TypeError, RecursionError):  # A patch or a script is not JSON.
                given = json.loads(given)
            self.calls[item.get("call_id", "")] = item["name"], given, self._batch
        elif (
            item.get("type") in ("function_call_output", "custom_tool_call_output")
            and item.get("call_id") in self.calls
        ):
            tool, given, batch = self.calls.pop(item["call_id"])
            if tool not in _CODE_MODE:
                for event in _result(tool, given, _text(item["output"]), batch):
                    yield self._placed(event | {"call": item["call_id"]}, given)

    def _placed(self, event: Event, given: Any) -> Event:
        """A poll or a patch has no argument that says where it works."""
        if isinstance(given, dict):
            arguments = given
        else:
            arguments = {"input": given}
        if event["type"] == "job_output" and "workdir" in arguments:
            self._workdirs[event["job"]] = arguments["workdir"]
        polled = self._workdirs.get(str(arguments.get("session_id")))
        patched = _PATCHED.findall(str(arguments.get("input") or arguments.get("cmd") or ""))
        return event | {"places": [*filter(None, [polled]), *patched]}


def _result(tool: str, given: Any, output: str, batch: int) -> Iterator[Event]:
    exit_code = None
    if isinstance(given, dict):
        arguments = given
    else:
        arguments = {"input": given}
    with suppress(ValueError, KeyError, TypeError, RecursionError):  # As older versions wrap it.
        wrapped = json.loads(output)
        output = wrapped["output"]
        exit_code = wrapped["metadata"]["exit_code"]
    if found := _HEADER.match(output):
        header = found[0]
    else:
        header = ""
    output = output[len(header) :]
    if exited := _EXIT_CODE.search(header):
        exit_code = int(exited[1])
    if isinstance(words := arguments.get("command"), list) and words[1:2] in (["-lc"], ["-c"]):
        arguments = arguments | {"command": words[-1]}
    if running := _RUNNING.search(header):
        arguments = arguments | {"run_in_background": True}
        started = {"command": arguments.get("cmd"), "workdir": arguments.get("workdir", "")}
        yield {"type": "job_output", "job": running[1], "text": output} | started
    elif tool == "write_stdin" and exited:
        yield {"type": "job_end", "job": str(arguments.get("session_id")), "exit_code": exit_code, "text": output}
    ok = not exit_code and not (exit_code is None and not header and output.startswith(_REFUSED))
    result = {"type": "tool_result", "tool": tool, "input": arguments, "ok": ok, "exit_code": exit_code}
    yield result | {"output": output, "batch": batch, "cancelled": "aborted by user" in output[:80]}
    if tool == "update_plan" and ok:
        yield {
            "type": "todo",
            "items": [{"text": step["step"], "status": step["status"]} for step in arguments["plan"]],
        }


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return str(content)
