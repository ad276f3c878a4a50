"""What has happened in a session, as far as its tool surface goes. All of it can be read again from the log."""

import re
from dataclasses import dataclass, field
from typing import Literal

from runtend.protocol.model import Model
from runtend.protocol.settings import SurfaceSettings

_NAME = re.compile(r"[A-Za-z_][\w-]*")


class Signal(Model):
    kind: Literal["user", "ours", "reply", "call", "unlock", "unknown_tool"]
    text: str = ""


@dataclass
class History:
    """It only ever grows, so a signal may be heard twice."""

    called: bool = False
    replied: bool = False
    unlocked: set[str] = field(default_factory=set)
    named_by_us: set[str] = field(default_factory=set)
    families: set[str] = field(default_factory=set)

    def hear(self, signal: Signal, catalogue: list[str], settings: SurfaceSettings) -> None:
        self.called |= signal.kind == "call"
        self.replied |= signal.kind == "reply"
        named = set(_NAME.findall(signal.text)) & set(catalogue)
        if signal.kind == "ours":
            # Quoted lines are a job's output, which unlocks nothing. Nor does a plain word, such as "read".
            own_words = "\n".join(line for line in signal.text.splitlines() if not line.startswith("  |"))
            self.named_by_us |= {name for name in named if "_" in name and name in own_words}
        elif signal.kind in ("unlock", "unknown_tool"):
            self.unlocked |= named
        for name, family in settings.families.items():
            asked = signal.kind == "user" and any(_mentions(signal.text, word) for word in family.keywords)
            if asked or (signal.kind == "unknown_tool" and named & set(family.tools)):
                self.families.add(name)

    def promoted(self, settings: SurfaceSettings) -> bool:
        return {"tool-call": self.called, "assistant-message": self.replied}.get(
            settings.promote_on, self.called or self.replied
        )


def _mentions(text: str, keyword: str) -> bool:
    """Chinese has no word boundaries, and an English word may stand right next to it."""
    if keyword.isascii():
        pattern = rf"(?<![a-z0-9_]){re.escape(keyword)}(?![a-z0-9_])"
    else:
        pattern = re.escape(keyword)
    return bool(keyword and re.search(pattern, text, re.IGNORECASE))
