"""A stand-in for a host's model, on loopback. It shows what a model would really be sent."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from runtend.hosts.trial.anthropic_messages import MessagesRequest
from runtend.hosts.trial.wire_format import Request, ScriptedCall

NOTICE_SHUTDOWN_S = 0.05


# Not an `HTTPServer`, which would first look up this machine's name. That can take a Mac half a minute.
class ScriptedModel(ThreadingTCPServer):
    daemon_threads = True

    def __init__(
        self, script: Callable[[Request], ScriptedCall | str], wire_format: type[Request] = MessagesRequest
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.wire_format = wire_format
        self.aside: Callable[[Request], ScriptedCall | str | HTTPStatus] = lambda _: "a summary"
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(NOTICE_SHUTDOWN_S,), daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = self.server.wire_format(self.headers, body)
        if request.is_aside:
            reply = self.server.aside(request)
        else:
            reply = self.server.script(request)
        if isinstance(reply, HTTPStatus):
            self.send_error(reply)
            return

        events = request.events_of(reply)
        if body.get("stream"):
            stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            self._send("text/event-stream", stream)
        else:
            self._send("application/json", json.dumps(events[0].get("message")))

    def log_message(self, *_: Any) -> None:
        """Keep requests off the user's screen."""

    def _send(self, content_type: str, text: str) -> None:
        with suppress(OSError):  # The host has stopped waiting.
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(text.encode())
