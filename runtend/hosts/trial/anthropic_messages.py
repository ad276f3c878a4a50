"""Anthropic's Messages format, which more than one host speaks."""

import json
import secrets
from typing import Any

from runtend.hosts.trial.wire_format import USAGE, Request, ScriptedCall


class MessagesRequest(Request):
    def events_of(self, reply: ScriptedCall | str) -> list[dict[str, Any]]:
        name = secrets.token_hex(6)
        block: dict[str, Any]
        if isinstance(reply, ScriptedCall):
            block = {"type": "tool_use", "id": f"toolu_{name}", "name": reply.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
            stop_reason = "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": reply}
            stop_reason = "end_turn"

        message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": self.body.get("model")}
        return [
            {"type": "message_start", "message": message | {"content": [], "usage": USAGE}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": USAGE},
            {"type": "message_stop"},
        ]
