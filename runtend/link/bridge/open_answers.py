"""Lets a tool's answer carry the message that ends a wait, if that comes while the call is still open."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from runtend.protocol.messages import Message


class OpenAnswers:
    """Any thread may use it. A message goes either into one answer or to the host, never both."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._taken: dict[str, list[Message]] = {}  # By goal.

    @contextmanager
    def taking(self, goal: str) -> Iterator[list[Message]]:
        """Yield the list that takes the message about that goal. It is complete once the block has ended."""
        taken: list[Message] = []
        with self._lock:
            self._taken[goal] = taken
        try:
            yield taken
        finally:
            with self._lock:
                self._taken.pop(goal)

    def take(self, message: Message) -> bool:
        """Return whether an answer will carry this message."""
        with self._lock:
            if message.goal not in self._taken:
                return False
            self._taken[message.goal].append(message)
            return True
