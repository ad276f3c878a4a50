"""The three services for which Apprise would report a lost message as sent.

DingTalk and WeCom refuse a message with HTTP 200 and an `errcode`, which Apprise does not read. After a webhook's 301,
as from http to https, the new address is fetched without the message, and that may well succeed. Apprise has no hook
for an answer, so these subclasses make the request themselves. Apprise still reads the URL and lays the message out.
"""

import json
import os
import ssl
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx
from apprise import Apprise, NotifyBase, NotifyFormat, NotifyType
from apprise.plugins import url_to_dict
from apprise.plugins.custom_json import NotifyJSON
from apprise.plugins.dingtalk import NotifyDingTalk
from apprise.plugins.wecombot import NotifyWeComBot

from runtend.system.proxies import proxy_for

MAX_REDIRECTS = 10


class JsonWebhook(NotifyJSON):
    def send(
        self, body: str, title: str = "", notify_type: NotifyType = NotifyType.INFO, attach: Any = None, **_: Any
    ) -> bool:
        payload: dict[str, Any] = {
            "version": self.json_version,
            "title": title,
            "message": body,
            "attachments": [],
            "type": notify_type.value,
        }
        # In the URL, `:NAME=VALUE` adds a field. If the field exists, that renames it, or with no value removes it.
        for name, value in self.payload_extras.items():
            if name not in payload:
                payload[name] = value
            elif value:
                payload[value] = payload.pop(name)
            else:
                del payload[name]

        request = _request(self, str(self.method), self.request_url, payload, self.params)
        request.headers.encoding = "latin-1"  # httpx would refuse a value that is not ASCII.
        for name, value in self.headers.items():
            request.headers[name] = value
        return _deliver(self, request, _is_success, auth=self.request_auth)


class DingTalk(NotifyDingTalk):
    def send(
        self,
        body: str,
        title: str = "",
        notify_type: NotifyType = NotifyType.INFO,
        body_format: NotifyFormat | None = None,
        **_: Any,
    ) -> bool:
        payload: dict[str, Any] = {"at": {"atMobiles": self.targets, "isAtAll": False}}
        if body_format == NotifyFormat.MARKDOWN:
            payload["msgtype"] = "markdown"
            payload["markdown"] = {"title": title, "text": f"# {title}\n{body}"}
        else:
            payload["msgtype"] = "text"
            payload["text"] = {"content": f"{title}\r\n{body}"}

        query = {}
        if self.secret:
            timestamp, signature = self.get_signature()  # type: ignore[no-untyped-call]
            query = {"timestamp": timestamp, "sign": signature}
        request = _request(self, "POST", self.notify_url.format(token=self.token), payload, query)
        return _deliver(self, request, _has_no_errcode)


class WeCom(NotifyWeComBot):
    def send(self, body: str, title: str = "", notify_type: NotifyType = NotifyType.INFO, **_: Any) -> bool:
        payload = {"msgtype": "text", "text": {"content": body}}  # Apprise has put the title into the body.
        return _deliver(self, _request(self, "POST", self.api_url, payload, {}), _has_no_errcode)


_SUBCLASSES: dict[type[NotifyBase], type[NotifyBase]] = {
    NotifyJSON: JsonWebhook,
    NotifyDingTalk: DingTalk,
    NotifyWeComBot: WeCom,
}


def service_at(url: str) -> NotifyBase | None:
    """Return what sends to this URL: one of the classes above, or else Apprise's own."""
    service = Apprise.instantiate(url)
    if service is None or type(service) not in _SUBCLASSES:
        return service
    return _SUBCLASSES[type(service)](**url_to_dict(url))


def _request(
    service: NotifyBase, method: str, url: str, payload: dict[str, Any], query: dict[str, str]
) -> httpx.Request:
    headers = {"User-Agent": service.app_id, "Accept": "*/*", "Content-Type": "application/json"}
    address = httpx.URL(url).copy_merge_params(query)
    return httpx.Request(method, address, headers=headers, content=json.dumps(payload))


def _deliver(
    service: NotifyBase,
    request: httpx.Request,
    is_accepted: Callable[[httpx.Response], bool],
    auth: tuple[str, str] | None = None,
) -> bool:
    """Return whether the message arrived. An error is not logged, since its text can hold the URL."""
    timeout = httpx.Timeout(service.socket_read_timeout, connect=service.socket_connect_timeout)
    request.extensions["timeout"] = timeout.as_dict()
    service.throttle()
    try:
        response = _send(service, request, auth)
        for _ in range(MAX_REDIRECTS):
            if not service.redirects or not response.next_request:
                break
            if response.status_code == HTTPStatus.MOVED_PERMANENTLY:
                return False
            # httpx has put the login into the next request, unless that is for another site.
            response = _send(service, response.next_request, auth=None)
        return is_accepted(response)
    except (httpx.HTTPError, OSError, ValueError):  # The last is an unusable proxy, or an answer that is not JSON.
        return False


def _send(service: NotifyBase, request: httpx.Request, auth: tuple[str, str] | None) -> httpx.Response:
    """Make one request. It follows no redirect, because the next address may have another proxy."""
    proxy = proxy_for(str(request.url))
    with httpx.Client(verify=_certificates(service), proxy=proxy, trust_env=False) as client:
        return client.send(request, auth=auth)


def _certificates(service: NotifyBase) -> ssl.SSLContext:
    """Trust the same authorities as Apprise's other services, which send with the requests library."""
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    if not bundle or not service.verify_certificate:
        return httpx.create_ssl_context(verify=service.verify_certificate, trust_env=False)
    if Path(bundle).is_dir():
        return ssl.create_default_context(capath=bundle)
    return ssl.create_default_context(cafile=bundle)


def _is_success(response: httpx.Response) -> bool:
    return response.is_success


def _has_no_errcode(response: httpx.Response) -> bool:
    return response.status_code == HTTPStatus.OK and not response.json().get("errcode")
