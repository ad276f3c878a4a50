"""What the relay and its link say to each other, over a pipe each way.

A frame is a copy of some output, or a note. A note is a JSON object whose `op` says what it is.

To the link: `order` (the command, its options and its outputs), `started`, `lost` (output that had no room), `ended`.
To the relay: one of `ready`, `alone` (run the job unwatched) and `refused` (do not run it); then `show`, `ring`, and
`linger` (how long to wait for the link after the job's end).
"""

import json
import struct
from collections import deque
from typing import Any

NOTE = 0  # Any other frame has the number of the descriptor that the job wrote to.
BACKLOG_BYTES = 64 << 20  # This is enough for 100 MB a second while the link starts.
NEWEST_BYTES = 1 << 20
_HEADER = struct.Struct("!BI")
_COST_OF_A_PIECE = 100  # Each piece takes about this much memory besides its bytes.

Note = dict[str, Any]


def frame(kind: int, data: bytes) -> bytes:
    return _HEADER.pack(kind, len(data)) + data


def note(op: str, **fields: object) -> bytes:
    return frame(NOTE, json.dumps({"op": op, **fields}).encode())


class FrameReader:
    def __init__(self) -> None:
        self._unread = bytearray()

    def feed(self, data: bytes) -> list[tuple[int, bytes]]:
        """Return the kind and the body of each frame that is complete now."""
        self._unread += data
        frames = []
        while len(self._unread) >= _HEADER.size:
            kind, size = _HEADER.unpack_from(self._unread)
            end = _HEADER.size + size
            if len(self._unread) < end:
                break
            frames.append((kind, bytes(self._unread[_HEADER.size : end])))
            del self._unread[:end]
        return frames


class Backlog:
    """Frames that the link has not taken yet, in bounded memory.

    When it is full, it keeps the oldest output and the newest: a fault comes before a flood, or ends it.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._frames: deque[bytes] = deque()
        self._size = 0
        self._newest: deque[tuple[int, bytes]] = deque()
        self._newest_size = 0
        self._lost: dict[int, int] = {}

    def __bool__(self) -> bool:
        return bool(self._frames or self._newest)

    def add_output(self, descriptor: int, data: bytes) -> None:
        self._newest.append((descriptor, data))
        self._newest_size += len(data) + _COST_OF_A_PIECE
        if self._size + NEWEST_BYTES < self._max_bytes:
            self._admit_newest()
        while self._newest_size > NEWEST_BYTES:
            source, dropped = self._newest.popleft()
            self._newest_size -= len(dropped) + _COST_OF_A_PIECE
            self._lost[source] = self._lost.get(source, 0) + len(dropped)

    def add_note(self, data: bytes) -> None:
        self._admit_newest()
        self._append(data)

    def take(self) -> bytes:
        if not self._frames:
            self._admit_newest()
        data = self._frames.popleft()
        self._size -= len(data) + _COST_OF_A_PIECE
        return data

    def _admit_newest(self) -> None:
        for descriptor, count in self._lost.items():
            self._append(note("lost", descriptor=descriptor, bytes=count))
        for descriptor, data in self._newest:
            self._append(frame(descriptor, data))
        self._lost.clear()
        self._newest.clear()
        self._newest_size = 0

    def _append(self, data: bytes) -> None:
        self._frames.append(data)
        self._size += len(data) + _COST_OF_A_PIECE
