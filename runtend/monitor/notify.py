"""Reaches a person, through any service that Apprise knows."""

import logging
from functools import partial
from types import SimpleNamespace

import apprise
import requests
from apprise.plugins import custom_json, dingtalk, wecombot
from pydantic import SecretStr

logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its warnings quote the URL, which is a secret.


def check(destination: SecretStr) -> str | None:
    if apprise.Apprise().add(destination.get_secret_value()):
        return None
    return "it is not a URL that Apprise knows"


def notify(destination: SecretStr, title: str, body: str) -> str | None:
    """What went wrong, if anything did."""
    sender = apprise.Apprise()
    if not sender.add(destination.get_secret_value()):
        return check(destination)
    sent = sender.notify(title=title, body=body, body_format=apprise.NotifyFormat.TEXT)
    if sent:
        return None
    return "it could not be reached, or refused the message"


def _raise_for_errcode(response: requests.Response, **_: object) -> None:
    if response.status_code == 200 and response.json().get("errcode"):
        raise requests.RequestException("the message was refused")


# DingTalk and WeCom refuse with HTTP 200 and an `errcode`. Apprise reads Feishu's code but not theirs, and has no
# hook for an answer, so these two plugins alone get a `post` that checks it.
for _plugin in (dingtalk, wecombot):
    _post = partial(requests.post, hooks={"response": _raise_for_errcode})
    vars(_plugin)["requests"] = SimpleNamespace(**vars(requests) | {"post": _post})


def _raise_if_moved(response: requests.Response, **_: object) -> None:
    if response.status_code == 301:
        raise requests.RequestException("the address has moved")


# After a 301, as from http to https, requests fetches the new address without the message, and that may well succeed.
_request = partial(requests.request, hooks={"response": _raise_if_moved})
vars(custom_json)["requests"] = SimpleNamespace(**vars(requests) | {"request": _request})
