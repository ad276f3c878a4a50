"""Wakes long polls. One Redis subscription serves them all, so a waiting link costs no connection."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from runtend.monitor.store.refs import EVERY_SESSION, split_ref
from runtend.monitor.store.work.outbox import Outbox


class LongPolls:
    """Only the event loop may use this."""

    def __init__(self) -> None:
        self._waiting: defaultdict[tuple[str, str], set[asyncio.Event]] = defaultdict(set)

    @contextmanager
    def subscribed(self, outbox: Outbox) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        stop = threading.Event()

        def on_change(user: str, session: str) -> None:
            if not stop.is_set():
                loop.call_soon_threadsafe(self._wake, user, session)

        threading.Thread(target=outbox.listen, args=(on_change, stop), daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    @contextmanager
    def waiting(self, user: str, sessions: Sequence[str]) -> Iterator[asyncio.Event]:
        """Yield an event that is set whenever there may be news for one of these sessions."""
        changed = asyncio.Event()
        names = {(user, session) for session in sessions} | {split_ref(EVERY_SESSION)}
        for name in names:
            self._waiting[name].add(changed)
        try:
            yield changed
        finally:
            for name in names:
                self._waiting[name].discard(changed)
                if not self._waiting[name]:
                    del self._waiting[name]

    def _wake(self, user: str, session: str) -> None:
        for changed in self._waiting.get((user, session), ()):
            changed.set()
