"""Standard error, which our messages share with the job."""

import math
import os
import time
from contextlib import suppress

from runtend.hosts.terminal.relay.channel import Channel
from runtend.hosts.terminal.relay.order import STDERR
from runtend.system.relayed_job import OutputTarget

LINE_END_WITHIN_S = 0.5  # A prompt or a progress bar never ends its line.
LOOK_EVERY_S = 0.02


class Stderr:
    """A message waits a moment for the job to end its line, so as not to split one."""

    def __init__(self, output: OutputTarget | None = None, channel: Channel | None = None) -> None:
        self._output = output
        self._channel = channel
        self._waiting = b""
        self._due_at = 0.0

    @property
    def wake_at(self) -> float:
        if self._waiting:
            return time.monotonic() + LOOK_EVERY_S
        return math.inf

    def show(self, text: str) -> None:
        if not text or (self._output and self._output.holds_data):
            return
        if not self._waiting:
            self._due_at = time.monotonic() + LINE_END_WITHIN_S
        self._waiting += text.encode(errors="replace") + b"\n"
        self.step()

    def ring(self) -> None:
        if os.isatty(STDERR):
            with suppress(OSError):
                os.write(STDERR, b"\a")

    def step(self, *, hurry: bool = False) -> None:
        if not self._waiting:
            return
        if not self._is_mid_line():
            self._write(self._waiting)
        elif hurry or time.monotonic() >= self._due_at:
            self._write(b"\n" + self._waiting)

    def _write(self, data: bytes) -> None:
        self._waiting = b""
        if self._channel:
            self._channel.add(data)
        else:
            with suppress(OSError):
                os.write(STDERR, data)

    def _is_mid_line(self) -> bool:
        if self._channel:
            return self._channel.mid_line
        if self._output and self._output.kind == "file":
            with suppress(OSError), open(self._output.way_in, "rb", buffering=0) as file:
                return file.seek(-1, os.SEEK_END) >= self._output.start and file.read(1) != b"\n"
        return False
