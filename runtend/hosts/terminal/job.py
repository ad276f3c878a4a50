"""Runs a command with its output passing through us, as if we were not there."""

import os
import re
import select
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from runtend.core.shell import skip_options
from runtend.link.system import Channel, Launcher, Signals, is_broken_pipe, is_same_output, write_error

STDOUT, STDERR = 1, 2
NAMES = {STDOUT: "stdout", STDERR: "stderr"}
PYTHON_STARTUP = Path(__file__).with_name("python_startup")


class Screen:
    """Standard error, shared by the job and our messages."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._mid_line = False

    def show(self, text: str) -> bool:
        """Print on lines of its own. False if nobody could have seen it."""
        encoding = (os.name == "nt" and os.device_encoding(STDERR)) or "utf-8"  # A console has its own code page.
        with self._lock:
            try:
                _write(STDERR, b"\n" * self._mid_line + text.encode(encoding, errors="replace") + b"\n")
            except OSError:
                return False
            self._mid_line = False
            return True

    def ring(self) -> None:
        with suppress(OSError):
            if os.isatty(STDERR):
                os.write(STDERR, b"\a")

    def pass_on(self, data: bytes) -> None:
        with self._lock:
            _write(STDERR, data)
            self._mid_line = not data.endswith(b"\n")


class Job:
    def __init__(self, launcher: Launcher, screen: Screen, tap: Callable[[str], Callable[[bytes], None]]) -> None:
        """`tap(name)` gives the function that gets a copy of that output."""
        self._launcher = launcher
        self._screen = screen
        # An output that already fails goes to the job as it is, so that the job meets the error itself.
        failing = {destination: error for destination in NAMES if (error := write_error(destination))}
        self.reader_left = any(isinstance(error, ConnectionError) for error in failing.values())
        self._lost_output = False
        names = {destination: name for destination, name in NAMES.items() if destination not in failing}
        # Two channels to one destination would shuffle the lines.
        self._merged = not failing and is_same_output(STDOUT, STDERR)
        if self._merged:
            names = {STDERR: "output"}
        self._channels = {destination: Channel(destination) for destination in names}
        self._pumps = [
            threading.Thread(target=self._pump, args=(destination, name, tap(name)), daemon=True)
            for destination, name in names.items()
        ]
        self.signals = Signals(list(self._channels.values()))

    def start(self, command: Sequence[str], variables: Mapping[str, str]) -> int:
        """Returns the process id. Raises `OSError` as a shell would complain."""
        writers = {destination: channel.writer for destination, channel in self._channels.items()}
        self._process = self._launcher.spawn(
            command,
            stdout=writers.get(STDERR if self._merged else STDOUT),
            stderr=writers.get(STDERR),
            environ={**os.environ, **self._unbuffering(command), **variables},
        )
        self.signals.relay_to(self._process)
        for writer in writers.values():
            os.close(writer)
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
        return status or int(self._lost_output)  # The job never saw that error, so it could not fail on it.

    def _unbuffering(self, command: Sequence[str]) -> dict[str, str]:
        """Into a pipe, Python would hold its lines back until it had 8 KB of them."""
        if "PYTHONUNBUFFERED" in os.environ:
            return {}
        # A flood into a terminal is slow whatever we do, and any other program would keep this path.
        if os.isatty(STDOUT) or not _loads_our_startup(command):
            return {"PYTHONUNBUFFERED": "1"}
        path = os.pathsep.join(filter(None, [str(PYTHON_STARTUP), os.environ.get("PYTHONPATH")]))
        return {"PYTHONUNBUFFERED": "1", "PYTHONPATH": path}

    def _pump(self, destination: int, name: str, copy: Callable[[bytes], None]) -> None:
        channel, told = self._channels[destination], False
        while data := channel.read():
            copy(data)
            try:
                if destination == STDERR:
                    self._screen.pass_on(data)
                else:
                    _write(destination, data)
            except OSError as error:
                if is_broken_pipe(error) or channel.is_terminal:
                    self.reader_left = True
                    break  # Closing the channel lets the job find that out as it would without us.
                # No pipe can carry this error to the job, and a full disk may get room again, so the job goes on.
                self._lost_output = True
                if not told:
                    told, words = True, f"the job's {name} is being lost: write error: {error.strerror}"
                    self._screen.show(f"[runtend] notice: {words}")
                    copy(f"\n{words}\n".encode())  # Standard error may be on the same disk.
                self.signals.write_failed(error)
        channel.close()
        if destination == STDOUT:
            self._launcher.let_go(STDOUT)


def _loads_our_startup(command: Sequence[str]) -> bool:
    """Python 3, unless told to ignore its environment, or to leave its output unbuffered whatever that costs."""
    program = Path(shutil.which(command[0]) or command[0])
    is_python_3 = any(re.fullmatch(r"python3[\d.]*", path.name) for path in (program, program.resolve()))
    options = command[1 : len(command) - len(skip_options(command[1:], ("-W", "-X")))]
    return is_python_3 and not any(re.match(r"-[bBdiOPqRsv]*[uEIS]", option) for option in options)


def _write(descriptor: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(descriptor, data) :]
        except BlockingIOError:  # Some hosts, such as Node, leave their pipes non-blocking.
            select.select([], [descriptor], [])
