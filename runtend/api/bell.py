"""Wakes long polls. One Redis subscription serves them all, so a waiting link costs no connection."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class Bell:
    """Used from the event loop alone."""

    def __init__(self) -> None:
        self._waiting: defaultdict[tuple[str, str], set[asyncio.Event]] = defaultdict(set)

    def ring(self, user: str, session: str) -> None:
        """With no user, it wakes every poll."""
        for rung in self._waiting.get((user, session), ()):
            rung.set()

    @contextmanager
    def listening(self, user: str, sessions: Sequence[str]) -> Iterator[asyncio.Event]:
        rung = asyncio.Event()
        names = {(user, session) for session in sessions} | {("", "")}
        for name in names:
            self._waiting[name].add(rung)
        try:
            yield rung
        finally:
            for name in names:
                self._waiting[name].discard(rung)
                if not self._waiting[name]:
                    del self._waiting[name]
