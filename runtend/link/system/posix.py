"""Terminals, signals and daemons on Linux and macOS."""

import fcntl
import os
import resource
import select
import signal
import subprocess
import sys
import termios
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_RELAYED = (*_ENDING, signal.SIGUSR1, signal.SIGUSR2)
_INPUT_FLAGS, _OUTPUT_FLAGS, _LOCAL_FLAGS, _CONTROL_CHARACTERS = 0, 1, 3, 6

PIPE_BYTES = 1 << 18
FULL_READ = 1 << 16  # A pipe's usual size.
GATHER_S = 0.001


class Channel:
    """Carries a job's output to us: a terminal if its destination is one, else a pipe.

    The job keeps our own standard input and controlling terminal, so typing, Ctrl-C, Ctrl-Z and
    `/dev/tty` work with no help from us.
    """

    def __init__(self, destination: int) -> None:
        self._destination = destination
        self._terminal = os.isatty(destination)
        self._reader, self.writer = os.openpty() if self._terminal else os.pipe()
        self._woken, self._wake = os.pipe()
        self._released_at: float | None = None
        if self._terminal:
            modes = termios.tcgetattr(destination)
            modes[_OUTPUT_FLAGS] &= ~termios.OPOST  # The real terminal does that, once.
            termios.tcsetattr(self.writer, termios.TCSANOW, modes)
            self._modes = termios.tcgetattr(self._reader)
            # A pager looks for its keys on this device first, and on /dev/tty if it may not read it.
            os.fchmod(self.writer, 0o200)
            self.resize()
        elif sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self._reader, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._trickling = False

    def read(self) -> bytes:
        """The next output, or nothing once there is no more for us."""
        if self._trickling:  # Waking us for each line would cost the job more than the line does.
            time.sleep(GATHER_S)
        ready, _, _ = select.select([self._reader, self._woken], [], [])
        if self._reader not in ready:
            ready, _, _ = select.select([self._reader], [], [], 0.05)
        if not ready or (self._released_at and time.monotonic() > self._released_at + 0.3):
            self._hand_over()
            return b""
        try:
            data = os.read(self._reader, PIPE_BYTES)
            self._trickling = not self._terminal and len(data) < FULL_READ
            return data
        except OSError:  # How a terminal says that its last writer has gone.
            return b""
        finally:
            self._mirror_modes()

    def release(self) -> None:
        """The job has ended: stop waiting for processes that it left behind."""
        self._released_at = time.monotonic()
        os.write(self._wake, b".")

    def close(self) -> None:
        os.close(self._reader)

    def resize(self) -> None:
        with suppress(OSError, termios.error):
            termios.tcsetwinsize(self._reader, termios.tcgetwinsize(self._destination))

    def _hand_over(self) -> None:
        # Without a reader, the job's background children would die of SIGPIPE when we exit.
        subprocess.Popen(["/bin/cat"], stdin=self._reader, stdout=self._destination, stderr=DEVNULL)

    def _mirror_modes(self) -> None:
        """curses sets input modes on its output device, but the keys come from the real terminal."""
        if not self._terminal:
            return
        with suppress(termios.error):
            if (modes := termios.tcgetattr(self._reader)) != self._modes:
                self._modes, real = modes, termios.tcgetattr(self._destination)
                for part in (_INPUT_FLAGS, _LOCAL_FLAGS, _CONTROL_CHARACTERS):
                    real[part] = modes[part]
                termios.tcsetattr(self._destination, termios.TCSANOW, real)


class Signals:
    """Gives the job each signal once.

    The job shares our process group, so it already has any signal that was sent to the group, and a
    second Ctrl-C would cost many a job its checkpoint. A witness in the group tells the two cases apart.
    """

    def __init__(self, channels: Sequence[Channel]) -> None:
        self.interrupted = False
        self._channels = channels
        self._job: subprocess.Popen[bytes] | None = None
        self._early: list[int] = []
        # One that we were started to ignore, as under nohup, stays ignored for the job too.
        self._caught = [number for number in _RELAYED if signal.getsignal(number) != signal.SIG_IGN]
        for number in self._caught:
            signal.signal(number, self._on_signal)
        signal.signal(signal.SIGWINCH, self._on_resize)

    def relay_to(self, job: subprocess.Popen[bytes]) -> None:
        self._witness = _start_witness()
        self._job = job
        for number in self._early:
            job.send_signal(number)

    def close(self) -> None:
        for number in self._caught:
            signal.signal(number, signal.SIG_DFL)
        if self._job:
            self._witness.communicate()

    def _on_signal(self, number: int, _: object) -> None:
        self.interrupted |= number in _ENDING
        if not self._job:
            self._early.append(number)
            return
        try:
            self._witness.wait(0.1)
            self._witness = _start_witness()
        except subprocess.TimeoutExpired:
            self._job.send_signal(number)

    def _on_resize(self, number: int, _: object) -> None:
        for channel in self._channels:
            channel.resize()
        if self._job:
            self._job.send_signal(number)  # It may have asked for the size before we passed it on.


def _start_witness() -> subprocess.Popen[bytes]:
    script = "trap exit INT TERM HUP QUIT USR1 USR2; read line"
    return subprocess.Popen(["/bin/sh", "-c", script], stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)


def die_of(number: int) -> None:
    """End as the job did, so that a shell sees a signal and not an exit status."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # SIGKILL has no handler to reset.
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def start_detached(command: Sequence[str], cwd: Path, environ: Mapping[str, str], log: Path) -> int:
    """Start a process that is not our child and shares no terminal or pipe with us. Returns its id."""
    script = 'log=$1; shift; "$@" >>"$log" 2>&1 </dev/null & echo $!'
    launcher = ["/bin/sh", "-c", script, "sh", str(log), *command]
    return int(subprocess.check_output(launcher, stdin=DEVNULL, cwd=cwd, env=environ, start_new_session=True))
