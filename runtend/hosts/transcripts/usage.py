"""Counts the tokens that a transcript's replies have used, and passes them on with its next event."""

from collections.abc import Sequence
from typing import TypeVar, cast

from runtend.link.sessions.raw_events import RawEvent

Event = TypeVar("Event")


class Usage:
    def __init__(self) -> None:
        self._reply: object = None
        self._counted = 0  # Of the latest reply.
        self._unsent = 0

    def note(self, reply: object, usage: object, paid: Sequence[str], free: str = "") -> None:
        """Count a reply's usage, which may come again as it was, or grown.

        `paid` names the counts to add up, and `free` a part of them that was cached.
        """
        if reply != self._reply:
            self._reply = reply
            self._counted = 0
        tokens = sum(_count(usage, name) for name in paid) - _count(usage, free)
        if tokens > self._counted:
            self._unsent += tokens - self._counted
            self._counted = tokens

    def attach(self, events: list[Event]) -> list[Event]:
        """Return the events, with the tokens that have not been passed on yet in the first host-neutral one."""
        attached = []
        for event in events:
            if self._unsent and isinstance(event, RawEvent):
                event = cast(Event, event.model_copy(update={"tokens": self._unsent}))
                self._unsent = 0
            attached.append(event)
        return attached


def _count(usage: object, name: str) -> int:
    if isinstance(usage, dict) and isinstance(usage.get(name), int):
        return int(usage[name])
    return 0
