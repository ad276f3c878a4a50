"""Carries a job's output through us to a terminal or a pipe.

The job keeps our own standard input and controlling terminal, so typing, Ctrl-C and `/dev/tty` work with no help
from us.
"""

import math
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from runtend.hosts.terminal.relay.outlet import Outlet, shows_a_lost_reader, unread_bytes
from runtend.hosts.terminal.relay.pseudo_terminal import PseudoTerminal
from runtend.hosts.terminal.relay.ready import ReadySet, has_hung_up

# This is all that a pipe holds, so that a read never ends in the middle of one of the job's writes.
READ_BYTES = 16 * os.sysconf("SC_PAGESIZE")
TRICKLE_BYTES = 4096
GATHER_S = 0.0003
TERMINAL_READS = 64  # So many are enough to empty a terminal, which gives 4 KB at a time.
MODES_EVERY_S = 0.1  # Nothing tells us when a job changes its terminal's modes, as to hide a password.


class Channel:
    """The job gets a terminal if the destination is one, and else a pipe."""

    def __init__(self, descriptors: Sequence[int], copy: Callable[[bytes], None]) -> None:
        """`descriptors` are ours, and lead to one place."""
        self.descriptors = descriptors
        self.is_open = True
        self.closed_at = math.inf
        self.failed = False
        self.hid_a_failure = False  # Without us a write would have failed, and it is too late for the job to learn.
        self.mid_line = False  # Whether all that has been read ends in the middle of a line.
        self._copy = copy
        self._to = Outlet(descriptors[-1])
        self._shows_a_lost_reader = shows_a_lost_reader(descriptors[-1])
        self._is_drained = False
        self._trickled_at = -math.inf
        self._terminal: PseudoTerminal | None = None
        if self._to.is_terminal:
            self._terminal = PseudoTerminal(self._to.descriptor)
            self.reader = self._terminal.reader
            self.writer = self._terminal.writer
        else:
            self.reader, self.writer = os.pipe()

    @property
    def is_done(self) -> bool:
        return not (self.is_open or self.has_unsent)

    @property
    def has_unsent(self) -> bool:
        return bool(self._to.unsent)

    @property
    def wake_at(self) -> float:
        if self._terminal and self.is_open:
            return time.monotonic() + MODES_EVERY_S
        return math.inf

    def job_has_started(self) -> None:
        # macOS throws a terminal's unread output away at its last close, so that one stays open until the job's end.
        if not self._terminal:
            os.close(self.writer)

    def wanted(self) -> ReadySet:
        """We read no more until the last is passed on, so that a slow reader slows the job as it would without us."""
        if self.has_unsent:
            return ReadySet([], [self._to.descriptor])
        if self._is_drained or not self.is_open:
            return ReadySet([], [])
        if self._shows_a_lost_reader:
            return ReadySet([self.reader, self._to.descriptor], [])
        return ReadySet([self.reader], [])

    def step(self, ready: ReadySet) -> None:
        if self.is_open and self._to.descriptor in ready.readable:
            self._fail()
        elif self.is_open and self.reader in ready.readable:
            self._gather()
            self._read()
        elif not self._is_drained:
            self._mirror_modes()
        self._send()

    def add(self, text: bytes) -> None:
        """Write our own words, after all that has been read."""
        if not self.failed:
            self._to.unsent += text
            self.mid_line = False
            self._send()

    def catch_up(self) -> None:
        """Pass on what a job that has stopped or ended has written."""
        self._mirror_modes()
        reads = 1
        if self._terminal:
            reads = TERMINAL_READS
        for _ in range(reads):
            if not (self.is_open and ReadySet.among([self.reader], [], 0).readable):
                break
            self._read()
        self._send()

    def drain(self) -> None:
        """Pass on the last output of a job that has ended. Any more comes from processes that it left behind."""
        self.catch_up()
        if self._terminal:
            os.close(self.writer)
        self.catch_up()  # This reads to the end, if nobody else has it open.
        self._is_drained = True
        self._to.make_room()
        self._send()

    def hand_over(self) -> None:
        """Leave `cat` in our place. Without a reader, the job's background children would die of SIGPIPE."""
        if self.is_open:
            with suppress(OSError):
                subprocess.Popen(
                    ["/bin/cat"],
                    stdin=self.reader,
                    stdout=self._to.descriptor,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    start_new_session=True,  # They may ignore a signal to the group, and `cat` must then outlive it.
                )
            self._close()

    def let_go(self) -> None:
        self._to.close()

    def resize(self) -> None:
        if self._terminal and self.is_open:
            self._terminal.resize()

    def _mirror_modes(self) -> None:
        if self._terminal and self.is_open:
            self._terminal.mirror_modes()

    def _gather(self) -> None:
        """Let a few lines collect. To wake us for each line of a flood would cost the job more than the line does."""
        if time.monotonic() - self._trickled_at < GATHER_S:
            time.sleep(GATHER_S)

    def _read(self) -> None:
        try:
            data = os.read(self.reader, READ_BYTES)
        except OSError:  # This is how a terminal says that its last writer has gone.
            data = b""
        if self._terminal:
            self._mirror_modes()
        elif len(data) < TRICKLE_BYTES:
            self._trickled_at = time.monotonic()
        if not data:
            self._close()
            return
        self._to.unsent += data
        self.mid_line = not data.endswith(b"\n")
        self._copy(data)

    def _send(self) -> None:
        try:
            self._to.send()
        except OSError:
            self._fail()

    def _fail(self) -> None:
        """Closing our end lets the job's next write fail, as it would have without us."""
        self.failed = True
        self.hid_a_failure = not self._terminal and self._job_writes_no_more() and self._would_have_waited()
        self._to.unsent.clear()
        self._close()

    def _job_writes_no_more(self) -> bool:
        """A job that still writes meets the failure itself, and may well exit 0, as `rg` does before `head`."""
        return self._is_drained or not self.is_open or has_hung_up(self.reader)

    def _would_have_waited(self) -> bool:
        """Return whether, without us, the job would still have been waiting for room to write."""
        if self.is_open:
            unread = unread_bytes(self.reader)
        else:
            unread = 0
        return self._to.is_full or self._to.would_overflow(unread)

    def _close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.closed_at = time.monotonic()
            os.close(self.reader)
