"""A terminal, pipe or socket that the job's output is passed on to, written without ever blocking for long."""

import fcntl
import os
import select
import stat
import sys
import termios
from contextlib import suppress

from runtend.hosts.terminal.relay.ready import ReadySet


class Outlet:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.unsent = bytearray()
        self.is_full = False  # The last write had to be put off.
        self.is_terminal = os.isatty(descriptor)
        mode = os.fstat(descriptor).st_mode
        self._is_null = stat.S_ISCHR(mode) and not self.is_terminal
        self._unblocking: int | None = None
        if stat.S_ISFIFO(mode) and sys.platform == "linux":
            # Others share our descriptor, so it must keep its flags. Linux can open the same pipe afresh.
            with suppress(OSError):
                self._unblocking = os.open(f"/proc/self/fd/{descriptor}", os.O_WRONLY | os.O_NONBLOCK)

    def send(self) -> None:
        """Write as much as there is room for. Raise `OSError` if the reader has gone."""
        with suppress(BlockingIOError):
            while self.unsent and self._may_write():
                written = os.write(self._unblocking or self.descriptor, self._next_piece())
                del self.unsent[:written]
        self.is_full = bool(self.unsent)

    def would_overflow(self, more: int) -> bool:
        """Return whether the pipe lacks room for what is unsent and `more` bytes. Only Linux tells a pipe's size."""
        if sys.platform == "linux":
            with suppress(OSError):
                size = fcntl.fcntl(self.descriptor, fcntl.F_GETPIPE_SZ)
                return unread_bytes(self.descriptor) + len(self.unsent) + more > size
        return False

    def make_room(self) -> None:
        """Enlarge the pipe. Our writes fill it less tightly than the job's would, and its reader may await our exit."""
        if sys.platform == "linux" and self.unsent and not self.would_overflow(0):
            with suppress(OSError):
                size = fcntl.fcntl(self.descriptor, fcntl.F_GETPIPE_SZ)
                fcntl.fcntl(self.descriptor, fcntl.F_SETPIPE_SZ, 4 * size)

    def close(self) -> None:
        """Close what was opened here. The descriptor that we were given stays open."""
        if self._unblocking:
            os.close(self._unblocking)
            self._unblocking = None

    def _may_write(self) -> bool:
        return self._is_null or bool(self._unblocking or ReadySet.among([], [self.descriptor], 0).writable)

    def _next_piece(self) -> bytearray:
        """Return whole lines, and so few that the write cannot block or be split by that of another process."""
        if self._is_null or len(self.unsent) <= select.PIPE_BUF:
            return self.unsent
        if self._unblocking and not self.unsent.endswith(b"\n"):  # The job's own writes split its lines already.
            return self.unsent
        end = self.unsent.rfind(b"\n", 0, select.PIPE_BUF) + 1
        return self.unsent[: end or select.PIPE_BUF]


def unread_bytes(pipe: int) -> int:
    return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)


def shows_a_lost_reader(descriptor: int) -> bool:
    """Return whether it turns readable only when its reader has gone. On macOS a FIFO does whenever it holds data."""
    only_written = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY
    return sys.platform == "linux" and only_written and stat.S_ISFIFO(os.fstat(descriptor).st_mode)
