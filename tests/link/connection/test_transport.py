"""The link's way to a team's monitor, through a company's proxy or under its own authority."""

import json
import os
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from runtend.errors import UnreachableError
from runtend.link.connection.client import Client
from runtend.link.connection.target import Target
from runtend.protocol.client import ApiRequest


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps([self.server.server_port, self.path, self.headers["Proxy-Authorization"]]).encode())

    def log_message(self, *_):
        pass


@contextmanager
def listening(context=None):
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port
        server.shutdown()


def ask(url, folder):
    client = Client(Target("the monitor", lambda: folder, lambda: (url, "token")))
    return client._ask(list, ApiRequest("GET", "/livez"))  # `ping` would drop the echo.


def test_the_proxy_and_its_login_are_used_unless_the_monitor_is_on_this_machine(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with listening() as monitor, listening() as proxy:
        url = "http://monitor.invalid"
        monkeypatch.setenv("HTTP_PROXY", f"http://ada:p%40ss@127.0.0.1:{proxy}")
        assert ask(url, tmp_path) == [proxy, f"{url}/livez", "Basic YWRhOnBAc3M="]
        assert ask(f"http://127.0.0.1:{monitor}", tmp_path) == [monitor, "/livez", None]


def test_a_private_authority_is_trusted_only_once_it_is_named(monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with listening(context) as monitor:
        url = f"https://127.0.0.1:{monitor}"
        with pytest.raises(UnreachableError, match="CERTIFICATE_VERIFY_FAILED"):
            ask(url, tmp_path)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert ask(url, tmp_path) == [monitor, "/livez", None]
