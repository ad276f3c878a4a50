"""Waits until descriptors can be read or written."""

import select
import sys
from collections.abc import Collection
from typing import NamedTuple

CAN_POLL = sys.platform == "linux"  # `select` refuses descriptors past 1023, but macOS cannot `poll` a terminal.


class ReadySet(NamedTuple):
    """A descriptor that has failed counts as ready. So the writing end of a pipe is readable once it has no reader."""

    readable: Collection[int]
    writable: Collection[int]

    @classmethod
    def among(cls, readers: Collection[int], writers: Collection[int], timeout_s: float | None) -> "ReadySet":
        if not CAN_POLL:
            readable, writable, _ = select.select(readers, writers, [], timeout_s)
            return cls(readable, writable)
        poller = select.poll()
        for descriptor in {*readers, *writers}:
            events = 0
            if descriptor in readers:
                events |= select.POLLIN
            if descriptor in writers:
                events |= select.POLLOUT
            poller.register(descriptor, events)
        if timeout_s is None:
            found = poller.poll()
        else:
            found = poller.poll(1000 * timeout_s)
        return cls(
            [descriptor for descriptor, events in found if events != select.POLLOUT and descriptor in readers],
            [descriptor for descriptor, events in found if events != select.POLLIN and descriptor in writers],
        )


def has_hung_up(pipe: int) -> bool:
    """Return whether its last writer has gone, even if data is left in it. `select` cannot tell."""
    if not CAN_POLL:
        return False
    poller = select.poll()
    poller.register(pipe, select.POLLHUP)
    return bool(poller.poll(0))
