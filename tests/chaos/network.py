"""The network between a link and the API, which can be cut."""

import socket
import socketserver
import threading
from contextlib import suppress


class Network(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, api_port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.api_port = int(api_port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.losing = None  # "requests", or only "answers", so that the link resends what was accepted.
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.api_port)) as api:
            threading.Thread(target=self._copy, args=(api, self.request, "answers"), daemon=True).start()
            self._copy(self.request, api, "requests")

    def _copy(self, source, destination, carrying):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and self.server.losing != carrying:
                destination.sendall(data)
        for end in (source, destination):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
