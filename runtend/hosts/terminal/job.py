"""Runs a command with its output passing through us, as if we were not there."""

import os
import select
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence

from runtend.link.system import Channel, Signals

STDOUT, STDERR = 1, 2


class Screen:
    """Standard error, shared by the job and our messages."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.mid_line = False

    def show(self, text: str) -> bool:
        """Print on lines of its own. False if nobody could have seen it."""
        with self.lock:
            try:
                _write(STDERR, b"\n" * self.mid_line + text.encode(errors="replace") + b"\n")
            except OSError:
                return False
            self.mid_line = False
            return True


class Job:
    def __init__(self, screen: Screen, tap: Callable[[str], Callable[[bytes], None]]) -> None:
        """`tap(name)` gives the function that gets a copy of that output."""
        # Two channels to one destination would shuffle the lines.
        names = {STDERR: "output"} if os.path.sameopenfile(STDOUT, STDERR) else {STDOUT: "stdout", STDERR: "stderr"}
        self._screen = screen
        self._channels = {destination: Channel(destination) for destination in names}
        self._pumps = [
            threading.Thread(target=self._pump, args=(destination, tap(name)), daemon=True)
            for destination, name in names.items()
        ]
        self.signals = Signals(list(self._channels.values()))

    def start(self, command: Sequence[str], variables: Mapping[str, str]) -> int:
        """Returns the process id. Raises `OSError` as a shell would complain."""
        stderr = self._channels[STDERR]
        self._process = subprocess.Popen(
            command,
            stdout=self._channels.get(STDOUT, stderr).writer,
            stderr=stderr.writer,
            env={"PYTHONUNBUFFERED": "1", **os.environ, **variables},
            close_fds=False,  # Process substitution and make's job server pass descriptors down.
        )
        self.signals.relay_to(self._process)
        for channel in self._channels.values():
            os.close(channel.writer)
        for pump in self._pumps:
            pump.start()
        return self._process.pid

    def wait(self) -> int:
        """The exit status, or minus the signal's number, once the job's output has been passed on."""
        status = self._process.wait()
        self.signals.close()
        for channel in self._channels.values():
            channel.release()
        for pump in self._pumps:
            pump.join()
        return status

    def _pump(self, destination: int, copy: Callable[[bytes], None]) -> None:
        channel = self._channels[destination]
        try:
            while data := channel.read():
                copy(data)
                if destination == STDOUT:
                    _write(destination, data)
                    continue
                with self._screen.lock:
                    _write(destination, data)
                    self._screen.mid_line = not data.endswith(b"\n")
        except OSError:
            pass  # Our reader has gone. Closing the channel lets the job find that out as it would without us.
        channel.close()


def _write(descriptor: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:  # Some hosts, such as Node, leave their pipes non-blocking.
            select.select([], [descriptor], [])
