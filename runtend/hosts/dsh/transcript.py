"""DSH's session logs as host-neutral events. The plugin does the same for live ones, where it also has exit codes."""

import json
import re
from contextlib import suppress
from typing import Any

from runtend.hosts.transcripts.reader import Row, TranscriptReader
from runtend.hosts.transcripts.usage import Usage
from runtend.link.sessions.raw_events import RawEvent, parse_event

_EXIT_CODE = re.compile(r"\[(?:exit code: |Command finished with exit code )(-?\d+)\]\s*$")


class DshTranscript(TranscriptReader):
    def __init__(self) -> None:
        self._calls: dict[str, dict[str, Any]] = {}
        self._replies = 0
        self._usage = Usage()

    def recognises(self, row: Row) -> bool:
        return (row.get("type") == "session" and "version" in row) or "/" in str(row.get("type"))

    def is_call(self, row: Row) -> bool:
        return row.get("type") == "tool/call"

    def time_of(self, row: Row) -> object:
        return row.get("time")

    def translate(self, row: Row) -> list[RawEvent]:
        event = self._event(row.get("type"), row.get("data") or {})
        if not event:
            return []
        return self._usage.attach([parse_event(event)])

    def _event(self, kind: object, data: dict[str, Any]) -> dict[str, Any] | None:
        match kind:
            case "user/message":
                return _user_message(data)
            case "assistant/message":
                self._replies += 1
                self._usage.note(self._replies, data.get("usage"), ("inputTokens", "cacheWriteTokens", "outputTokens"))
                text = _text(blocks := data["message"]["content"])
                only_calls = not text and any(block.get("type") == "tool-call" for block in blocks)
                if only_calls:
                    return None
                return {"type": "assistant_message", "text": text}
            case "tool/call":
                self._calls[data["callId"]] = data
            case "tool/result":
                message = data["message"]
                # As before format 4.
                if "toolCallId" in message:
                    result = message
                else:
                    result = message["content"][0]
                return self._result(self._calls.pop(result["toolCallId"], {}), result, data.get("error") or {})
            case "tool/ptc-dispatch":
                return self._result(data, data, {})
            case "todo/write":
                items = [{"text": item["content"], "status": item["status"]} for item in data["todos"]]
                return {"type": "todo", "items": items}
            case "turn/end":
                return {"type": "turn_end", "cancelled": data.get("reason", {}).get("kind") == "aborted"}
            case "compaction/end":
                return {"type": "compaction"}
        return None

    def _result(self, call: dict[str, Any], result: dict[str, Any], error: dict[str, Any]) -> dict[str, Any]:
        arguments = call.get("arguments")
        output = _text(result["content"])
        with suppress(ValueError, TypeError, RecursionError):  # A model's arguments need not be JSON.
            arguments = json.loads(call.get("arguments", ""))
        if found := _EXIT_CODE.search(output):
            exit_code = int(found[1])
        else:
            exit_code = None
        return {
            "type": "tool_result",
            "tool": call.get("name", "unknown"),
            "input": arguments,
            "ok": not result.get("isError") and not exit_code,
            "exit_code": exit_code,
            "cancelled": error.get("code") == "ABORTED",
            "output": output,
            "batch": self._replies,
        }


def _user_message(data: dict[str, Any]) -> dict[str, Any] | None:
    source = data.get("source", {})
    if source.get("kind") == "user":
        return {"type": "user_message", "text": _text(data["content"])}
    if "repeat-tool-reminder" in f"{source.get('kind')} {source.get('plugin')}":
        return {"type": "host_notice", "about_repeats": True}
    return None


def _text(blocks: list[dict[str, Any]]) -> str:
    return "\n".join(block["text"] for block in blocks if block.get("type") == "text")
