"""OpenAI's Responses format, in which Codex talks to its model."""

import json
import secrets
from typing import Any

from runtend.hosts.trial.wire_format import USAGE, Request, ScriptedCall


class ResponsesRequest(Request):
    @property
    def has_tools(self) -> bool:
        return super().has_tools or any(item.get("tools") for item in self.body.get("input", ()))

    @property
    def is_aside(self) -> bool:
        wants_a_structured_answer = "format" in (self.body.get("text") or {})
        return wants_a_structured_answer or super().is_aside

    @property
    def conversation(self) -> str:
        return json.dumps(self.body.get("input"))

    def events_of(self, reply: ScriptedCall | str) -> list[dict[str, Any]]:
        name = secrets.token_hex(6)
        return [
            {"type": "response.created", "response": {"id": name}},
            {"type": "response.output_item.done", "item": _item(reply, name)},
            {"type": "response.completed", "response": {"id": name, "usage": USAGE}},
        ]


def _item(reply: ScriptedCall | str, name: str) -> dict[str, Any]:
    if isinstance(reply, str):
        return {"type": "message", "role": "assistant", "id": name, "content": [{"type": "output_text", "text": reply}]}
    if reply.tool == "exec":  # Code mode.
        return {"type": "custom_tool_call", "call_id": name, "name": "exec", "input": reply.arguments["code"]}

    item = {"type": "function_call", "call_id": name, "name": reply.tool, "arguments": json.dumps(reply.arguments)}
    if reply.namespace:
        item["namespace"] = reply.namespace
    return item
