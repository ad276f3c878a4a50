"""A log that many processes write at once, and that never takes more than a few megabytes.

A full log is copied aside and emptied in place. To rename it would not do, since the monitor's children hold theirs
open, and Windows renames no open file. Writers take turns by a lock, so that none loses a record to a rotation.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from filelock import FileLock

MAX_BYTES = 2 * 1024 * 1024  # The log may take this much, and so may its one earlier part.
LOCK_WAIT_S = 0.5  # Whoever holds the lock for longer has been suspended, and a record is not worth a longer wait.
LOCK_RETRY_S = 0.002
PRIVATE = 0o600


class RotatedLog:
    def __init__(self, path: Path, max_bytes: int = MAX_BYTES) -> None:
        self.path = path
        self.earlier = path.with_name(f"{path.name}.1")
        self._max_bytes = max_bytes

    def append(self, text: str) -> None:
        """Add a record. Raises `OSError` if the disk does not take it."""
        record = text.encode(errors="backslashreplace")
        with self._turn():
            if self._size() + len(record) > self._max_bytes:
                self._rotate()
            with _open_privately(self.path, "ab") as file:
                file.write(record)

    def rotate_if_full(self) -> None:
        """Keep the bound on a log that child processes write to directly. This never raises."""
        if self._size() <= self._max_bytes:
            return
        with suppress(OSError), self._turn():
            if self._size() > self._max_bytes:
                self._rotate()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        lock = FileLock(self.path.with_suffix(".log-lock"), mode=PRIVATE)
        with lock.acquire(timeout=LOCK_WAIT_S, poll_interval=LOCK_RETRY_S):
            yield

    def _rotate(self) -> None:
        with self.path.open("r+b") as log:
            log.seek(max(self._size() - self._max_bytes, 0))
            # On a full disk the earlier part is given up, and the room goes to what happens next.
            with suppress(OSError), _open_privately(self.earlier, "wb") as earlier:
                earlier.write(log.read(self._max_bytes))
            log.truncate(0)

    def _size(self) -> int:
        try:
            return self.path.stat().st_size
        except OSError:
            return 0


@contextmanager
def _open_privately(path: Path, mode: str) -> Iterator[IO[bytes]]:
    with open(path, mode, opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
        yield file
