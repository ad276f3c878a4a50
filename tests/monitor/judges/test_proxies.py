"""A judge behind a proxy. Every name that is not loopback's ends at a proxy of the test's own."""

import os
import socket
import socketserver
import threading
import urllib.request
from contextlib import suppress

import pytest

from runtend.link.connection.transport import connect
from runtend.system import proxies
from tests.monitor.judges.test_providers import ask
from tests.support.judge_server import JudgeServer

REMOTE = "http://judge.invalid"
ACCEPTED = b"\x05\x00"


class Socks5(socketserver.StreamRequestHandler):
    """RFC 1928, sections 3 to 6, with no authentication. It sends every name to the test's judge."""

    def handle(self):
        _, methods = self.rfile.read(2)
        self.rfile.read(methods)
        self.wfile.write(self.server.greeting)
        if self.server.greeting != ACCEPTED:
            return
        _, _, _, _, length = self.rfile.read(5)
        self.server.names.append(self.rfile.read(length + 2)[:length].decode())
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(self.server.judge.server_address) as judge:
            threading.Thread(target=copy, args=(self.request, judge), daemon=True).start()
            copy(judge, self.request)


def copy(source, destination):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            destination.sendall(data)


@pytest.fixture(autouse=True)
def no_proxy_of_the_machines(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def socks(judge):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks5) as server:
        server.daemon_threads = True
        server.judge = judge
        server.names = []
        server.greeting = ACCEPTED
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def http_proxy():
    """It answers in the judge's place, and its requests show the whole address."""
    with JudgeServer() as server:
        yield server


@pytest.fixture
def mac(monkeypatch, http_proxy):
    """System Settings with a web proxy, in the form that CPython's Modules/_scproxy.c gives to urllib."""
    settings = {"exclude_simple": False, "exceptions": ("*.local", "*.corp.invalid", "10.1/16")}

    def look_up(host):
        if not host[0].isdigit():
            raise socket.gaierror
        return host

    def bypass(host):
        return urllib.request._proxy_bypass_macosx_sysconf(host, settings)

    monkeypatch.setattr(socket, "gethostbyname", look_up)  # Older Pythons do, to match a range.
    monkeypatch.setattr(proxies, "getproxies", lambda: {"http": http_proxy.url})
    monkeypatch.setattr(proxies, "proxy_bypass", bypass)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks", "SOCKS5"])
def test_a_judge_is_reached_through_a_socks_proxy(judge, socks, monkeypatch, scheme):
    monkeypatch.setenv("all_proxy", f"{scheme}://{socks.address}/")
    assert ask(judge.settings(base_url=REMOTE)).verdict.action == "continue"
    assert socks.names == ["judge.invalid"]


def test_a_link_reaches_its_monitor_through_a_socks_proxy_too(socks, monkeypatch):
    monkeypatch.setenv("all_proxy", f"socks5://{socks.address}")
    status, _ = connect(REMOTE)("POST", f"{REMOTE}/chat/completions", {}, b"{}", 10)
    assert (status, socks.names) == (200, ["judge.invalid"])


@pytest.mark.parametrize("greeting", [b"\x05\xff", b"HTTP/1.0 400 Bad Request\r\n\r\n"], ids=["refuses", "not socks"])
def test_a_socks_proxy_that_fails_is_named(judge, socks, monkeypatch, greeting):
    socks.greeting = greeting
    monkeypatch.setenv("all_proxy", f"socks5://{socks.address}")
    assert "the proxy did not pass" in ask(judge.settings(base_url=REMOTE)).verdict.failure


@pytest.mark.parametrize("form", ["http://{}", "{}"])
def test_a_judge_is_reached_through_an_http_proxy(judge, http_proxy, monkeypatch, form):
    monkeypatch.setenv("http_proxy", form.format(f"127.0.0.1:{http_proxy.server_port}"))
    assert ask(judge.settings(base_url=REMOTE)).verdict.action == "continue"
    assert [path for path, _, _ in http_proxy.requests] == [f"{REMOTE}/chat/completions"]


@pytest.mark.parametrize("proxy", ["socks4://ada:hunter2@127.0.0.1:1", "http://ada:hunter2@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password_and_spares_a_local_judge(judge, monkeypatch, proxy):
    monkeypatch.setenv("all_proxy", proxy)
    verdict = ask(judge.settings(base_url=REMOTE)).verdict
    assert "the proxy" in verdict.failure
    assert "hunter2" not in verdict.model_dump_json()
    assert ask(judge.settings()).verdict.action == "continue"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_judge_on_loopback_never_goes_through_a_proxy(judge, http_proxy, monkeypatch, host):
    monkeypatch.setenv("http_proxy", http_proxy.url)
    assert ask(judge.settings(base_url=f"http://{host}:{judge.server_port}")).verdict.action == "continue"
    assert (len(judge.requests), http_proxy.requests) == (1, [])


@pytest.mark.usefixtures("mac")
@pytest.mark.parametrize("host", ["[::1]", "0.0.0.0", "studio.local", "llm.corp.invalid", "10.1.2.3"])
def test_a_macs_exceptions_hold(http_proxy, host):
    assert proxies.proxy_for(f"http://{host}:8080/v1") is None
    assert proxies.proxy_for(REMOTE) == http_proxy.url


@pytest.mark.parametrize("exempt", ["*", "other.invalid, 10.1.2.3", "10.1.2.3:8080", "10.0.0.0/8"])
def test_no_proxy_holds(monkeypatch, exempt):
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:1")
    assert proxies.proxy_for("http://10.1.2.3:8080/v1") == "socks5://127.0.0.1:1"
    monkeypatch.setenv("no_proxy", exempt)
    assert proxies.proxy_for("http://10.1.2.3:8080/v1") is None
