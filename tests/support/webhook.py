"""A destination on loopback, which keeps what it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.scheme = "json"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
            self.scheme = "jsons"
        self.status = 200
        self.answer = ""
        self.headers = []
        self.bodies = []
        self.letters = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def url(self, path="team"):
        return f"{self.scheme}://127.0.0.1:{self.server_port}/{path}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        letter = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.headers.append(self.headers)
        self.server.bodies.append(letter)
        if self.server.status == 200 and "message" in letter:
            self.server.letters.append(f"{self.path} {letter['title']}\n{letter['message']}")
        self.send_response(self.server.status)
        self.end_headers()
        answer = self.server.answer
        if not isinstance(answer, str):
            answer = json.dumps(answer)
        self.wfile.write(answer.encode())

    def log_message(self, *_):
        pass
