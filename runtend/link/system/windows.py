"""Windows has plain pipes, a console that signals all its processes itself, and no local monitor."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from runtend.errors import RuntendError


class Channel:
    def __init__(self, destination: int) -> None:
        self._reader, self.writer = os.pipe()

    def read(self) -> bytes:
        return os.read(self._reader, 1 << 16)

    def release(self) -> None:
        """A blocked read cannot be woken here; it ends with the process."""

    def close(self) -> None:
        os.close(self._reader)


class Signals:
    def __init__(self, channels: Sequence[Channel]) -> None:
        self.interrupted = False
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "interrupted", True))

    def relay_to(self, job: subprocess.Popen[bytes]) -> None:
        """The console has already told the job."""

    def close(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def die_of(number: int) -> None:
    os._exit(128 + number)


def start_detached(command: Sequence[str], cwd: Path, environ: Mapping[str, str], log: Path) -> int:
    raise RuntendError("this platform has no local monitor: set RUNTEND_URL and RUNTEND_TOKEN")
