"""The link, as the relay sees it: a child that may be slow, hang or die, and that is never waited on for output."""

import fcntl
import json
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from runtend.hosts.terminal.relay.frames import BACKLOG_BYTES, Backlog, FrameReader, Note, note
from runtend.hosts.terminal.relay.order import LINK_COMMAND
from runtend.hosts.terminal.relay.ready import ReadySet
from runtend.hosts.terminal.relay.signals import RELAYED

PIPE_BYTES = 1 << 20
READ_BYTES = 1 << 16


class LinkProcess:
    def __init__(self, descriptors: Sequence[int]) -> None:
        """Start the link. It gets these descriptors and no others, so that it holds none of the job's pipes open."""
        self.is_alive = True
        self._backlog = Backlog(_affordable_bytes())
        self._unsent = b""
        self._frames = FrameReader()
        # It does not answer on its standard output, to which a site's own modules may print.
        self._from_link, to_relay = os.pipe()
        # It is in the job's process group, and must outlive a signal that ends the job. It unblocks these itself.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, RELAYED)
        try:
            self._process = subprocess.Popen(
                [*LINK_COMMAND, str(to_relay)],
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                pass_fds=[to_relay, *descriptors],
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
            os.close(to_relay)
        assert self._process.stdin
        self._to_link = self._process.stdin.fileno()
        os.set_blocking(self._to_link, False)
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self._to_link, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def tell(self, op: str, **fields: object) -> None:
        if self.is_alive:
            self._backlog.add_note(note(op, **fields))
            self._send()

    def copy(self, descriptor: int, data: bytes) -> None:
        if self.is_alive:
            self._backlog.add_output(descriptor, data)

    def wanted(self) -> ReadySet:
        if not self.is_alive:
            return ReadySet([], [])
        if self._unsent or self._backlog:
            return ReadySet([self._from_link], [self._to_link])
        return ReadySet([self._from_link], [])

    def step(self, ready: ReadySet) -> list[Note]:
        """Send what there is room for, and return what the link has said."""
        if self._to_link in ready.writable:
            self._send()
        if self._from_link not in ready.readable:
            return []
        data = os.read(self._from_link, READ_BYTES)
        if not data:
            self.close()
            return []
        return [json.loads(body) for _, body in self._frames.feed(data)]

    def close(self) -> None:
        if self.is_alive:
            self.is_alive = False
            self._backlog = Backlog(0)
            self._process.kill()
            self._process.wait()

    def _send(self) -> None:
        with suppress(OSError):  # The pipe is full, or else the link has died, which the other pipe will show.
            while self._unsent or self._backlog:
                if not self._unsent:
                    self._unsent = self._backlog.take()
                written = os.write(self._to_link, self._unsent)
                self._unsent = self._unsent[written:]


def _affordable_bytes() -> int:
    """Return how large the backlog may grow. Under `ulimit -v`, it must not be what ends us."""
    affordable = BACKLOG_BYTES
    for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            affordable = min(affordable, limit // 16)
    return affordable
