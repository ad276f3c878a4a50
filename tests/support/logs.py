"""Replays a log through the live code."""

import io

from runtend.cli.replay.log import LogReplay
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Started
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor


def replayed(log, settings=None, *, private=False, **spec):
    """Return the messages for a log, given as text or as lines."""
    text = log
    if not isinstance(log, str):
        text = "".join(f"{line}\n" for line in log)
    started = Started(at=0, watch="w", session="s", **spec)
    replay = LogReplay(started, Intake("w", Redactor()), Settings.model_validate(settings or {}), private=private)
    return [item.message for item in replay.run(io.BytesIO(text.encode()))]


def causes(log, settings=None, **spec):
    return [message.cause for message in replayed(log, settings, **spec)]
