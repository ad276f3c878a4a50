"""What has happened in a session, as far as its tool surface goes. All of it can be read again from the log."""

import re
from dataclasses import dataclass, field
from typing import Literal

from runtend.protocol.model import Model
from runtend.protocol.settings import SurfaceSettings

_NAME = re.compile(r"[A-Za-z_][\w-]*")
_QUOTED = "  |"  # Our messages begin each line of a job's output with this.


class Signal(Model):
    kind: Literal["user", "ours", "reply", "call", "unlock", "unknown_tool"]
    text: str = ""


@dataclass
class History:
    """It only ever grows, so a signal may be heard twice."""

    called: bool = False
    replied: bool = False
    unlocked: set[str] = field(default_factory=set)
    named_by_us: set[str] = field(default_factory=set)  # Tools that one of our messages has told the model to use.
    families: set[str] = field(default_factory=set)  # Those that are unlocked as a whole.

    def hear(self, signal: Signal, catalogue: list[str], settings: SurfaceSettings) -> None:
        match signal.kind:
            case "call":
                self.called = True
            case "reply":
                self.replied = True
            case "user":
                self.families |= _families_asked_for(signal.text, settings)
            case "ours":
                self.named_by_us |= _tools_in_our_words(signal.text, catalogue)
            case "unlock":
                self.unlocked |= _tools_in(signal.text, catalogue)
            case "unknown_tool":
                tools = _tools_in(signal.text, catalogue)
                self.unlocked |= tools
                self.families |= _families_with(tools, settings)

    def promoted(self, settings: SurfaceSettings) -> bool:
        """Return whether the session has moved on from the surface of its first request."""
        if settings.promote_on == "tool-call":
            return self.called
        if settings.promote_on == "assistant-message":
            return self.replied
        return self.called or self.replied


def _tools_in(text: str, catalogue: list[str]) -> set[str]:
    return set(_NAME.findall(text)) & set(catalogue)


def _tools_in_our_words(message: str, catalogue: list[str]) -> set[str]:
    """Return the tools that a message names. A job's quoted output names none, nor does a word such as "read"."""
    own_lines = [line for line in message.splitlines() if not line.startswith(_QUOTED)]
    return {name for name in _tools_in("\n".join(own_lines), catalogue) if "_" in name}


def _families_with(tools: set[str], settings: SurfaceSettings) -> set[str]:
    return {name for name, family in settings.families.items() if tools.intersection(family.tools)}


def _families_asked_for(text: str, settings: SurfaceSettings) -> set[str]:
    asked_for = set()
    for name, family in settings.families.items():
        if any(_mentions(text, keyword) for keyword in family.keywords):
            asked_for.add(name)
    return asked_for


def _mentions(text: str, keyword: str) -> bool:
    if not keyword:
        return False
    pattern = re.escape(keyword)
    if keyword.isascii():  # `\b` will not do, since an English word may stand right next to a Chinese one.
        pattern = rf"(?<![a-z0-9_]){pattern}(?![a-z0-9_])"
    return re.search(pattern, text, re.IGNORECASE) is not None
