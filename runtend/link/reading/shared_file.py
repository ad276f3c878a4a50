"""Whose bytes a job's output file holds. Two jobs under `nohup` share one, and one's NaN is not the other's.

A descriptor's position is where the latest write through it ended. That tells a job's bytes from those of a process
that opened the file for itself. It cannot tell apart jobs that inherited one descriptor, as from a script that starts
several. So each link notes its position in a folder: two that are equal belong to one descriptor.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from runtend.system.home import Home


class SharedFile:
    def __init__(self, home: Home, writers: Sequence[int], relay: int) -> None:
        """`writers` are copies of the job's descriptors, which are never written to."""
        self.has_other_jobs = False  # Whether other watched jobs wrote to the file at the last look.
        self._writers = list(writers)
        self._relay = relay
        self._noted = 0
        self._mixed_with: set[Path] = set()
        self._note: Path | None = None
        with suppress(OSError):
            if writers:
                status = os.fstat(writers[0])
                self._note = home.folder("outputs") / f"{status.st_dev}-{status.st_ino}.{relay}"

    def written_to(self, size: int) -> int:
        """Return where the job's latest write ended. Take `size` first, so that any bytes past this are another's."""
        if not self._writers or not _appends(self._writers[0]):
            return size
        return self._position()

    def is_mixed(self) -> bool:
        """Return whether another watched job writes through the same descriptor."""
        if not self._note:
            return False
        with suppress(OSError):
            position = self._position()
            if position != self._noted:
                self._note.write_text(str(position))
                self._noted = position
            others = self._others(self._note)
            self.has_other_jobs = bool(others)
            self._mixed_with &= others
            if position:
                self._mixed_with |= {other for other in others if other.read_text() == str(position)}
        return bool(self._mixed_with)

    def close(self) -> None:
        while self._writers:
            os.close(self._writers.pop())  # A program cannot be run while its file is open for writing.
        if self._note:
            with suppress(OSError):
                self._note.unlink()
            self._note = None

    def _position(self) -> int:
        return max(os.lseek(writer, 0, os.SEEK_CUR) for writer in self._writers)

    def _others(self, note: Path) -> set[Path]:
        """Return the notes of the other jobs that write to this file, and delete those of jobs that have gone."""
        others = set()
        for other in note.parent.iterdir():
            relay = int(other.suffix[1:])
            if not psutil.pid_exists(relay):
                other.unlink(missing_ok=True)
            elif other != note and other.stem == note.stem and not _are_nested(relay, self._relay):
                others.add(other)
        return others


def _appends(descriptor: int) -> bool:
    import fcntl  # Windows has none, and gives us no descriptors.

    return bool(fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND)


def _are_nested(one: int, other: int) -> bool:
    """A `run` inside another's job is a part of that job."""
    with suppress(psutil.Error):
        first = psutil.Process(one)
        second = psutil.Process(other)
        return first in second.parents() or second in first.parents()
    return False
