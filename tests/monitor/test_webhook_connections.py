"""How a webhook is reached: its certificate, proxies and redirects. Every name ends at a server on loopback."""

import logging
import os
import socket
import ssl
from contextlib import contextmanager

import certifi
import pytest
import trustme
from pydantic import SecretStr

from runtend.monitor.notify import notify
from tests.support.webhook import Handler, Webhook

BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def is_sent(url):
    return notify(SecretStr(url), "a title", "a message") is None


@pytest.fixture(autouse=True)
def nothing_of_the_machines(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in (*BUNDLE_VARIABLES, "SSL_CERT_FILE", "SSL_CERT_DIR"):
            monkeypatch.delenv(name)


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.file = str(tmp_path / "authority.pem")
    authority.cert_pem.write_to_path(authority.file)
    return authority


@contextmanager
def secure_webhook(authority, name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    with Webhook(context) as webhook:
        yield webhook


def redirect(server, status, location):
    """Have a server answer a POST with a redirect, unless it is to `/new`, and answer any GET with success."""

    class Redirecting(Handler):
        def do_POST(self):  # noqa: N802
            if self.path == "/new":
                return super().do_POST()
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.send_header("Location", location)
            return self.end_headers()

        def do_GET(self):  # noqa: N802
            self.send_response(200)
            self.end_headers()

    server.RequestHandlerClass = Redirecting


def test_an_unknown_authority_is_refused_unless_the_url_says_not_to_verify(authority):
    with secure_webhook(authority) as webhook:
        assert not is_sent(webhook.url())
        assert webhook.bodies == []
        assert is_sent(webhook.url("team?verify=no"))


@pytest.mark.parametrize("variable", BUNDLE_VARIABLES)
def test_a_private_authority_is_trusted_for_the_names_that_it_signed(authority, monkeypatch, variable):
    monkeypatch.setenv(variable, authority.file)
    with secure_webhook(authority) as webhook, secure_webhook(authority, "other.invalid") as misnamed:
        assert is_sent(webhook.url())
        assert not is_sent(misnamed.url())


def test_a_bundle_that_is_missing_does_not_switch_verification_off(authority, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "missing.pem"))
    with secure_webhook(authority) as webhook:
        assert not is_sent(webhook.url())


def test_the_authority_that_is_set_for_a_judge_or_a_monitor_leaves_the_public_ones_trusted(
    authority, monkeypatch, tmp_path
):
    monkeypatch.setattr(certifi, "where", lambda: authority.file)
    trustme.CA().cert_pem.write_to_path(tmp_path / "private.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "private.pem"))
    with secure_webhook(authority) as webhook:
        assert is_sent(webhook.url())


def test_a_webhook_is_reached_through_the_proxy_unless_it_is_on_this_machine(webhook, monkeypatch):
    with Webhook() as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        assert is_sent("json://hooks.invalid/team")
        assert is_sent(webhook.url())
    assert proxy.letters == ["http://hooks.invalid/team a title\na message"]
    assert len(webhook.letters) == 1


def test_each_address_of_a_redirect_has_its_own_proxy(webhook, monkeypatch):
    redirect(webhook, 308, "http://hooks.invalid/new")
    with Webhook() as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        assert is_sent(webhook.url("old"))
    assert proxy.letters == ["http://hooks.invalid/new a title\na message"]


@pytest.mark.parametrize(("status", "arrives"), [(301, False), (307, True), (308, True)])
def test_a_webhook_that_has_moved_counts_as_reached_only_if_the_message_follows(webhook, status, arrives):
    redirect(webhook, status, "/new")
    assert (is_sent(webhook.url("old")), bool(webhook.letters)) == (arrives, arrives)


def test_a_redirect_is_not_followed_for_ever_nor_against_the_urls_wish(webhook):
    redirect(webhook, 308, "/new")
    assert not is_sent(webhook.url("old?redirect=no"))
    redirect(webhook, 308, "/old")
    assert not is_sent(webhook.url("old"))


def test_a_login_follows_a_redirect_only_within_its_own_site(webhook):
    url = webhook.url("old").replace("://", "://ada:pw@")
    redirect(webhook, 308, "/new")
    assert is_sent(url)
    with Webhook() as other:
        redirect(webhook, 308, f"http://127.0.0.1:{other.server_port}/new")
        assert is_sent(url)
    assert [headers["Authorization"] for headers in webhook.headers + other.headers] == ["Basic YWRhOnB3", None]


def test_a_request_has_the_usual_accept_header_and_any_that_the_url_adds(webhook):
    assert is_sent(webhook.url("team?+X-Team=caf%C3%A9"))
    (headers,) = webhook.headers
    assert (headers["Accept"], headers["X-Team"]) == ("*/*", "café")


def test_a_webhook_that_never_answers_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"json://127.0.0.1:{silent.getsockname()[1]}/?rto=0.1"
        assert "could not be reached" in notify(SecretStr(url), "a title", "a message")


@pytest.mark.parametrize("status", [200, 500])
def test_no_log_record_holds_a_destinations_address(webhook, caplog, status):
    caplog.set_level(logging.DEBUG)
    webhook.status = status
    is_sent(webhook.url("secret-path"))
    assert len(webhook.bodies) == 1
    assert "secret-path" not in caplog.text


@pytest.mark.parametrize("proxy", ["socks4://ada:hunter2@127.0.0.1:1", "http://ada:hunter2@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_fails_the_message_and_no_secret_is_shown(monkeypatch, caplog, capsys, proxy):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("all_proxy", proxy)
    problem = notify(SecretStr("json://hooks.invalid/secret-path"), "a title", "a message")
    assert "could not be reached" in problem
    shown = problem + caplog.text + capsys.readouterr().err
    assert "hunter2" not in shown
    assert "secret-path" not in shown
