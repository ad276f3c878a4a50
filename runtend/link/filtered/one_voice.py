"""A long check is watched too, and its watch finds the same failure. Whichever speaks first speaks for both."""

import threading
import time
from collections import deque
from collections.abc import Callable

from runtend.detect.jobs.kinds import meaning_of
from runtend.protocol.events import Timestamp
from runtend.protocol.messages import Message

REMEMBERED = 100


class OneVoice:
    """Any thread may call any method."""

    def __init__(self, watches_of: Callable[[str], list[str]]) -> None:
        """`watches_of` returns the ids of a redacted command's watches so far."""
        self._watches_of = watches_of
        self._lock = threading.Lock()
        self._spoken: deque[tuple[str, Timestamp]] = deque(maxlen=REMEMBERED)  # Each watch, and when.
        self._spoken_for: deque[str] = deque(maxlen=REMEMBERED)

    def lets_watch_speak(self, reminder: Message) -> bool:
        is_of_a_failure = reminder.cause == "job_failed" or meaning_of(reminder.cause).crash
        if not is_of_a_failure:  # A stall, say, is other news.
            return True
        with self._lock:
            self._spoken.append((reminder.watch, time.time()))
            return reminder.awaited or reminder.watch not in self._spoken_for

    def lets_link_speak(self, command: str, began_at: Timestamp) -> bool:
        """Ask about the run of that command which began then, and has just ended."""
        with self._lock:
            watches = self._watches_of(command)
            if any(watch in watches and at >= began_at for watch, at in self._spoken):
                return False
            self._spoken_for.extend(watches[-1:])
            return True
