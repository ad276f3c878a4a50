"""Reaches a person, through any service that Apprise knows."""

import logging

import apprise
from pydantic import SecretStr

logging.getLogger("apprise").setLevel(logging.CRITICAL)  # Its warnings quote the URL, which is a secret.


def notify(destination: SecretStr, title: str, body: str) -> str | None:
    """What went wrong, if anything did."""
    sender = apprise.Apprise()
    if not sender.add(destination.get_secret_value()):
        return "it is not a URL that Apprise knows"
    sent = sender.notify(title=title, body=body, body_format=apprise.NotifyFormat.TEXT)
    return None if sent else "it could not be reached, or refused the message"
