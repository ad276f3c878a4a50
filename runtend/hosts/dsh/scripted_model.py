"""A stand-in for DSH's model, on loopback. It shows what a model would really be sent."""

import json
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Request:
    session: str
    body: dict[str, Any]
    compacting: bool

    @property
    def said(self) -> list[str]:
        """The texts that reached the model as a user's, which is how it gets our messages."""
        return [block["text"] for block in self.blocks if block["type"] == "text"]

    @property
    def blocks(self) -> list[dict[str, Any]]:
        contents = [message["content"] for message in self.body["messages"] if message["role"] == "user"]
        return [block for content in contents if isinstance(content, list) for block in content]


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, script: Callable[[Request], Call | str]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    @property
    def environment(self) -> dict[str, str]:
        url = f"http://127.0.0.1:{self.server_port}"
        return {"DEEPSEEK_BASE_URL": url, "DEEPSEEK_API_KEY": "dummy", "DSH_TELEMETRY_DISABLED": "1"}


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        session = self.headers.get("x-deepseek-harness-session-id", "")
        reply = self.server.script(Request(session, body, "x-deepseek-harness-compact" in self.headers))
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(reply)).encode())

    def log_message(self, *_: Any) -> None:
        pass


def _events(reply: Call | str) -> Iterator[dict[str, Any]]:
    block: dict[str, Any]
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"call_{secrets.token_hex(4)}", "name": reply.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta, stop = {"type": "text_delta", "text": reply}, "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}
