"""A stand-in for a host's model, on loopback. It shows what a model would really be sent.

It speaks Anthropic's Messages format for DSH and Claude Code, and OpenAI's Responses format for Codex.
"""

import json
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


@dataclass(frozen=True)
class Request:
    headers: Message
    body: dict[str, Any]

    @property
    def is_aside(self) -> bool:
        """A title, a summary or a check, and no step of the agent's."""
        structured = "format" in (self.body.get("text") or {})
        return structured or "x-deepseek-harness-compact" in self.headers or not self.has_tools

    @property
    def has_tools(self) -> bool:
        return any(part.get("tools") for part in [self.body, *self.body.get("input", ())])

    @property
    def conversation(self) -> str:
        return json.dumps(self.body.get("messages") or self.body.get("input"))


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    namespace: str | None = None  # For Codex.


class ScriptedModel(ThreadingTCPServer):
    """`HTTPServer` would first look up this machine's name, which can take a Mac half a minute."""

    daemon_threads = True

    def __init__(self, script: Callable[[Request], Call | str]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.aside: Callable[[Request], Call | str | HTTPStatus] = lambda _: "a summary"
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = Request(self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reply = (self.server.aside if request.is_aside else self.server.script)(request)
        if isinstance(reply, HTTPStatus):
            self.send_error(reply)
            return
        if self.path.endswith("/responses"):
            events = _response(reply)
        else:
            events = _message(reply, request)
        if request.body.get("stream"):
            form = "text/event-stream"
            text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        else:
            form = "application/json"
            text = json.dumps(next(events).get("message"))
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", form)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_: Any) -> None:
        pass


def _message(reply: Call | str, request: Request) -> Iterator[dict[str, Any]]:
    name = secrets.token_hex(6)
    block: dict[str, Any]
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        stop = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply}
        stop = "end_turn"
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": request.body.get("model")}
    yield {"type": "message_start", "message": message | {"content": [], "usage": USAGE}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": USAGE}
    yield {"type": "message_stop"}


def _response(reply: Call | str) -> Iterator[dict[str, Any]]:
    name = secrets.token_hex(6)
    item: dict[str, Any]
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant", "id": name, "content": [{"type": "output_text", "text": reply}]}
    elif reply.tool == "exec":  # Code mode.
        item = {"type": "custom_tool_call", "call_id": name, "name": "exec", "input": reply.arguments["code"]}
    else:
        item = {"type": "function_call", "call_id": name, "name": reply.tool, "arguments": json.dumps(reply.arguments)}
        if reply.namespace:
            item |= {"namespace": reply.namespace}
        else:
            item |= {}
    yield {"type": "response.created", "response": {"id": name}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": name, "usage": USAGE}}
