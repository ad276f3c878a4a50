import io

from runtend.core.events import Started
from runtend.core.settings import Settings
from runtend.link.intake import Intake
from runtend.link.redact import Redactor
from runtend.replay.log import LogReplay


def replayed(log, settings=None, *, private=False, **spec):
    """The messages for a log, given as text or as lines."""
    text = log if isinstance(log, str) else "".join(f"{line}\n" for line in log)
    started = Started(at=0, watch="w", session="s", **spec)
    replay = LogReplay(started, Intake("w", Redactor()), Settings.model_validate(settings or {}), private=private)
    return [item.message for item in replay.run(io.BytesIO(text.encode()))]


def causes(log, settings=None, **spec):
    return [message.cause for message in replayed(log, settings, **spec)]
