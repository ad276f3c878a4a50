"""Each destination against a loopback stand-in that accepts and refuses as the service does."""

import email
import email.policy
import json
import ssl
from urllib.parse import urlsplit

import httpx
import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from pydantic import SecretStr
from requests.adapters import HTTPAdapter
from runtend.workers.local.ports import free_port

from runtend.detect.escalation.alarms import Alarm
from runtend.detect.escalation.alerts import notification
from runtend.monitor.notify import notify

URLS = {
    "slack": "slack://T0000AAAA/B0000BBBB/CCCCCCCCCCCCCCCCCCCCCCCC",
    "feishu": "feishu://00000000-0000-4000-8000-000000000000",
    "lark": "lark://00000000-0000-4000-8000-000000000000",
    "dingtalk": "dingtalk://0123456789abcdef",
    "wecom": "wecombot://00000000-0000-4000-8000-000000000000",
    "hook": "jsons://hooks.example.com/runtend",
}
ACCEPTANCES = {
    "slack": "ok",
    "feishu": {"code": 0, "msg": "success", "data": {}},
    "lark": {"code": 0, "msg": "success", "data": {}},
    "dingtalk": {"errcode": 0, "errmsg": "ok"},
    "wecom": {"errcode": 0, "errmsg": "ok"},
    "hook": "",
}


def tell(url, evidence="step 9 loss=nan <b>损失</b>"):
    alarm = Alarm(
        id="a", about="incident", watch="w", session="s", job="train", machine="gpu", summary="nan", evidence=[evidence]
    )
    return notify(SecretStr(url), *notification(alarm, "ada", "Nobody has seen it.", None))


@pytest.fixture
def service(webhook, monkeypatch):
    """Takes every request, whichever host it is addressed to. Apprise sends with requests, and we with httpx."""
    send = HTTPAdapter.send
    handle = httpx.HTTPTransport.handle_request
    webhook.requests = []

    def divert(adapter, request, **_):
        request.url = f"http://127.0.0.1:{webhook.server_port}{urlsplit(request.url).path}"
        return send(adapter, request, timeout=10)

    def divert_httpx(_, request):
        webhook.requests.append((request.url, request.headers))
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=webhook.server_port)
        return handle(httpx.HTTPTransport(), request)

    monkeypatch.setattr(HTTPAdapter, "send", divert)
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", divert_httpx)
    return webhook


@pytest.mark.parametrize("name", URLS)
def test_a_message_that_is_accepted_counts_as_sent(service, name):
    service.answer = ACCEPTANCES[name]
    assert tell(URLS[name]) is None
    (sent,) = (json.dumps(body, ensure_ascii=False) for body in service.bodies)
    assert all(part in sent for part in ("[runtend] nan", "loss=nan", "损失"))


@pytest.mark.parametrize(
    ("name", "status", "answer"),
    [
        ("feishu", 200, {"code": 19021, "msg": "sign match fail or timestamp is not within one hour"}),
        ("feishu", 200, {"code": 19024, "msg": "Key Words Not Found"}),
        ("feishu", 200, {"code": 9499, "msg": "Bad Request", "data": {}}),
        ("lark", 200, {"code": 19024, "msg": "Key Words Not Found"}),
        ("dingtalk", 200, {"errcode": 310000, "errmsg": "keywords not in content"}),
        ("dingtalk", 200, "<html>Sign in to this network</html>"),
        ("wecom", 200, {"errcode": 93000, "errmsg": "invalid webhook url"}),
        ("slack", 400, "invalid_payload"),
        ("slack", 403, "action_prohibited"),
        ("slack", 410, "channel_is_archived"),
        ("slack", 429, "rate_limited"),
        ("hook", 401, ""),
        ("hook", 503, ""),
    ],
)
def test_a_message_that_is_refused_does_not(service, name, status, answer):
    service.status, service.answer = status, answer
    assert "refused" in tell(URLS[name])
    assert len(service.bodies) == 1


@pytest.mark.parametrize(
    ("name", "line", "mention"),
    [("slack", "<!channel> look", "<!channel"), ("feishu", '<at user_id="all">all</at>', "<at ")],
)
def test_a_log_line_calls_nobody(service, name, line, mention):
    service.answer = ACCEPTANCES[name]
    assert tell(URLS[name], line) is None
    assert mention not in json.dumps(service.bodies)


def test_a_webhooks_url_sets_its_login_headers_query_and_fields(service):
    assert tell("jsons://ada:pw@hooks.example.com:8443/a/b?+X-Team=ml&-room=7&:message=text&:type=&:to=ops") is None
    ((url, headers),) = service.requests
    assert url == "https://hooks.example.com:8443/a/b?room=7"
    assert (headers["X-Team"], headers["Authorization"]) == ("ml", "Basic YWRhOnB3")
    (body,) = service.bodies
    assert set(body) == {"version", "title", "text", "attachments", "to"}


def test_a_signed_dingtalk_message_keeps_its_token(service):
    service.answer = ACCEPTANCES["dingtalk"]
    assert tell("dingtalk://SECabc@0123456789abcdef/13800000000") is None
    ((url, _),) = service.requests
    assert set(url.params) == {"access_token", "timestamp", "sign"}
    assert service.bodies[0]["at"]["atMobiles"] == ["13800000000"]


class MailServer:
    def __init__(self):
        self.refusals = {}
        self.received = []

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.refusals.get("RCPT", "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if "DATA" not in self.refusals:
            self.received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.refusals.get("DATA", "250 OK")


@pytest.fixture
def mail(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    server, port = MailServer(), free_port()
    server.url = f"mailtos://user:password@example.com:{port}?smtp=127.0.0.1&to=ada@example.com"
    controller = Controller(
        server,
        hostname="127.0.0.1",
        port=port,
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *given: AuthResult(success=given[-1].password == b"password", handled=False),
    )
    controller.start()
    yield server
    controller.stop()


def test_mail_arrives_over_tls_with_the_log_as_text(mail):
    assert tell(mail.url) is None
    (message,) = mail.received
    assert (message["To"], message["Subject"]) == ("ada@example.com", "[runtend] nan")
    assert "loss=nan <b>损失</b>" in message.get_body(("plain",)).get_content()


@pytest.mark.parametrize(
    "refusals", [{"RCPT": "550 No such user"}, {"RCPT": "451 Greylisted"}, {"DATA": "554 Rejected as spam"}]
)
def test_mail_that_is_refused_does_not_count_as_sent(mail, refusals):
    mail.refusals = refusals
    assert "refused" in tell(mail.url)


def test_mail_needs_the_right_password_and_a_trusted_certificate(mail, monkeypatch):
    assert "refused" in tell(mail.url.replace(":password", ":wrong"))
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "refused" in tell(mail.url)
    assert mail.received == []
