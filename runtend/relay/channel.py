"""Carries a job's output through us to a terminal or a pipe.

The job keeps our own standard input and controlling terminal, so typing, Ctrl-C, Ctrl-Z and `/dev/tty` work with no
help from us.
"""

import fcntl
import math
import os
import select
import stat
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from runtend.relay.ready import Ready

READ_BYTES = 1 << 20  # More than a pipe holds, so that a read never ends in the middle of one of the job's writes.
TRICKLE_BYTES = 4096
GATHER_S = 0.0003
_INPUT_FLAGS, _OUTPUT_FLAGS, _LOCAL_FLAGS, _CONTROL_CHARACTERS = 0, 1, 3, 6


class Channel:
    """The job gets a terminal if the destination is one, and else a pipe."""

    def __init__(self, descriptors: Sequence[int], copy: Callable[[bytes], None]) -> None:
        """`descriptors` are ours, and lead to one place."""
        self.descriptors = descriptors
        self.destination = destination = descriptors[-1]
        self.is_open = True
        self.closed_at = math.inf
        self.failed = False
        self.mid_line = False  # At the end of all that has been read.
        self._copy = copy
        self._unsent = bytearray()
        self._is_drained = False
        self._trickled_at = -math.inf
        self._is_terminal = os.isatty(destination)
        mode = os.fstat(destination).st_mode
        self._is_pipe = stat.S_ISFIFO(mode)
        self._is_null = stat.S_ISCHR(mode) and not self._is_terminal
        self._only_written = fcntl.fcntl(destination, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY
        self.reader, self.writer = os.openpty() if self._is_terminal else os.pipe()
        if self._is_terminal:
            self._imitate_the_terminal()

    @property
    def is_done(self) -> bool:
        return not (self.is_open or self._unsent)

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    def job_has_started(self) -> None:
        # macOS throws a terminal's unread output away at its last close, so that one stays open until the job's end.
        if not self._is_terminal:
            os.close(self.writer)

    def wanted(self) -> Ready:
        """We read no more until the last is passed on, so that a slow reader slows the job as it would without us."""
        if self._unsent:
            return Ready([], [self.destination])
        if self._is_drained or not self.is_open:
            return Ready([], [])
        if self._is_pipe and self._only_written:
            return Ready([self.reader, self.destination], [])
        return Ready([self.reader], [])

    def step(self, ready: Ready) -> None:
        if self.is_open and self.destination in ready.readable:
            self._fail()
        elif self.is_open and self.reader in ready.readable:
            self._gather()
            self._read()
        self._send()

    def add(self, text: bytes) -> None:
        """Our own words, after all that has been read."""
        if not self.failed:
            self._unsent += text
            self.mid_line = False
            self._send()

    def drain(self) -> None:
        """The job has ended, so all that it wrote is there. More could come only from what it left behind."""
        self._read_what_is_there()
        if self._is_terminal:
            os.close(self.writer)
        self._read_what_is_there()
        self._is_drained = True
        self._send()
        if self._unsent and self._is_pipe and sys.platform == "linux":
            # Our writes fill a pipe less tightly than the job's, and its reader may be waiting for our exit first.
            with suppress(OSError):
                size = fcntl.fcntl(self.destination, fcntl.F_GETPIPE_SZ)
                fcntl.fcntl(self.destination, fcntl.F_SETPIPE_SZ, max(size, 1 << 18))

    def hand_over(self) -> None:
        """Without a reader, the job's background children would die of SIGPIPE when we exit."""
        if self.is_open:
            with suppress(OSError):
                subprocess.Popen(
                    ["/bin/cat"],
                    stdin=self.reader,
                    stdout=self.destination,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    start_new_session=True,  # They may ignore a signal to the group, and `cat` must then outlive it.
                )
            self._close()

    def resize(self) -> None:
        if self._is_terminal and self.is_open:
            with suppress(OSError):
                size = fcntl.ioctl(self.destination, termios.TIOCGWINSZ, bytes(8))
                fcntl.ioctl(self.reader, termios.TIOCSWINSZ, size)

    def _gather(self) -> None:
        """Waking us for each line of a flood would cost the job more than the line does."""
        if time.monotonic() - self._trickled_at < GATHER_S:
            time.sleep(GATHER_S)

    def _read_what_is_there(self) -> None:
        for _ in range(64 if self._is_terminal else 1):  # A terminal gives 4 KB at a time.
            if not (self.is_open and Ready.among([self.reader], [], 0).readable):
                return
            self._read()

    def _read(self) -> None:
        try:
            data = os.read(self.reader, READ_BYTES)
        except OSError:  # How a terminal says that its last writer has gone.
            data = b""
        if self._is_terminal:
            self._mirror_modes()
        if not data:
            self._close()
            return
        if len(data) < TRICKLE_BYTES and not self._is_terminal:
            self._trickled_at = time.monotonic()
        self._unsent += data
        self.mid_line = not data.endswith(b"\n")
        self._copy(data)

    def _send(self) -> None:
        try:
            while self._unsent and (self._is_null or Ready.among([], [self.destination], 0).writable):
                del self._unsent[: os.write(self.destination, self._next_piece())]
        except BlockingIOError:  # Some hosts, such as Node, leave their pipes non-blocking.
            pass
        except OSError:
            self._fail()

    def _next_piece(self) -> bytearray:
        """Whole lines, and so few that the write cannot block or be split by that of another process."""
        if self._is_null or len(self._unsent) <= select.PIPE_BUF:
            return self._unsent
        end = self._unsent.rfind(b"\n", 0, select.PIPE_BUF) + 1
        return self._unsent[: end or select.PIPE_BUF]

    def _fail(self) -> None:
        """Closing our end lets the job's next write fail, as it would have without us."""
        self.failed = True
        self._unsent.clear()
        self._close()

    def _close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.closed_at = time.monotonic()
            os.close(self.reader)

    def _imitate_the_terminal(self) -> None:
        modes = termios.tcgetattr(self.destination)
        modes[_OUTPUT_FLAGS] &= ~termios.OPOST  # The real terminal does that, once.
        termios.tcsetattr(self.writer, termios.TCSANOW, modes)
        self._modes = termios.tcgetattr(self.reader)
        # A pager looks for its keys on this device first, and on /dev/tty if it may not read it.
        with suppress(OSError):
            os.fchmod(self.writer, 0o200)
        self.resize()

    def _mirror_modes(self) -> None:
        """curses sets input modes on its output device, but the keys come from the real terminal."""
        with suppress(termios.error):
            modes = termios.tcgetattr(self.reader)
            if modes != self._modes:
                self._modes = modes
                real = termios.tcgetattr(self.destination)
                for part in (_INPUT_FLAGS, _LOCAL_FLAGS, _CONTROL_CHARACTERS):
                    real[part] = modes[part]
                termios.tcsetattr(self.destination, termios.TCSANOW, real)
