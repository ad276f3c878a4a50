"""Reaches a person, through any service that Apprise knows."""

import logging

from apprise import Apprise, NotifyFormat
from apprise.utils.parse import parse_urls
from pydantic import SecretStr

from runtend.monitor.notify.webhooks import service_at

# A destination's URL is a secret. Apprise quotes it in its warnings, and httpx in its note of each request.
logging.getLogger("apprise").setLevel(logging.CRITICAL)
logging.getLogger("httpx").setLevel(logging.WARNING)


def check(destination: SecretStr) -> str | None:
    """Return what is wrong with a destination's URL, if anything is."""
    if Apprise().add(destination.get_secret_value()):
        return None
    return "it is not a URL that Apprise knows"


def notify(destination: SecretStr, title: str, body: str) -> str | None:
    """Send a message, and return what went wrong, if anything did."""
    problem = check(destination)
    if problem:
        return problem

    sender = Apprise()
    for url in parse_urls(destination.get_secret_value()):
        service = service_at(url)
        assert service
        sender.add(service)
    if sender.notify(title=title, body=body, body_format=NotifyFormat.TEXT):
        return None
    return "it could not be reached, or refused the message"
