"""The tokens that a transcript's replies have used, passed on with its next event."""

from collections.abc import Sequence
from typing import Any

from runtend.protocol.events import SESSION_EVENT_TYPES


class Usage:
    def __init__(self) -> None:
        self._reply: object = None
        self._counted = self._unsent = 0

    def note(self, reply: object, usage: object, paid: Sequence[str], free: str = "") -> None:
        """A reply's usage may come again, as it was or grown. `free` names a part of `paid` that was cached."""
        if isinstance(usage, dict):
            counts = {name: n for name, n in usage.items() if isinstance(n, int)}
        else:
            counts = {}
        tokens = sum(counts.get(name, 0) for name in paid) - counts.get(free, 0)
        if reply == self._reply:
            counted = self._counted
        else:
            counted = 0
        self._reply, self._counted = reply, max(tokens, counted)
        self._unsent += self._counted - counted

    def attach(self, events: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if self._unsent and (first := next((e for e in events if e["type"] in SESSION_EVENT_TYPES), None)):
            first["tokens"], self._unsent = self._unsent, 0
        return events
