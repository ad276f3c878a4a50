"""Terminals, signals and daemons on Linux and macOS."""

import errno
import fcntl
import os
import resource
import select
import selectors
import signal
import stat
import subprocess
import sys
import termios
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NoReturn

_KEYS = (signal.SIGINT, signal.SIGQUIT)
_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_TIMERS = (signal.SIGALRM, signal.SIGVTALRM, signal.SIGPROF, signal.SIGXCPU)
_RELAYED = (*_ENDING, *_TIMERS, signal.SIGUSR1, signal.SIGUSR2, signal.SIGABRT)
_INPUT_FLAGS, _OUTPUT_FLAGS, _LOCAL_FLAGS, _CONTROL_CHARACTERS = 0, 1, 3, 6

PIPE_BYTES = 1 << 18
FULL_READ = 1 << 16  # A pipe's usual size.
GATHER_S = 0.001
LINGER_S = 0.3

# `select` refuses descriptors past 1023, and macOS cannot `poll` a terminal.
_Selector = selectors.PollSelector if sys.platform == "linux" else selectors.SelectSelector


def write_error(descriptor: int) -> OSError | None:
    """The error that any write would meet, where that can be known without writing a byte."""
    try:
        mode = os.fstat(descriptor).st_mode
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            return OSError(errno.EBADF, os.strerror(errno.EBADF))
        if stat.S_ISCHR(mode) and not os.isatty(descriptor):
            os.write(descriptor, b"")
    except OSError as error:
        return error
    if stat.S_ISFIFO(mode) and hasattr(select, "poll"):  # Python leaves it out where macOS's is broken.
        pipe = select.poll()
        pipe.register(descriptor, select.POLLOUT)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in pipe.poll(0)):
            return BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))
    return None


def is_broken_pipe(error: OSError) -> bool:
    return isinstance(error, ConnectionError)


def is_same_output(one: int, other: int) -> bool:
    return os.path.sameopenfile(one, other)


def _readable(descriptors: Sequence[int], timeout_s: float | None = None) -> list[int]:
    with _Selector() as selector:
        for descriptor in descriptors:
            selector.register(descriptor, selectors.EVENT_READ)
        return [key.fd for key, _ in selector.select(timeout_s)]


class Channel:
    """Carries a job's output to us: a terminal if its destination is one, else a pipe.

    The job keeps our own standard input and controlling terminal, so typing, Ctrl-C, Ctrl-Z and
    `/dev/tty` work with no help from us.
    """

    def __init__(self, destination: int) -> None:
        self._destination = destination
        self.is_terminal = os.isatty(destination)
        self._reader, self.writer = os.openpty() if self.is_terminal else os.pipe()
        self._woken, self._wake = os.pipe()
        self._lingered_s, self._drained = 0.0, 0
        if self.is_terminal:
            modes = termios.tcgetattr(destination)
            modes[_OUTPUT_FLAGS] &= ~termios.OPOST  # The real terminal does that, once.
            termios.tcsetattr(self.writer, termios.TCSANOW, modes)
            self._modes = termios.tcgetattr(self._reader)
            # A pager looks for its keys on this device first, and on /dev/tty if it may not read it.
            with suppress(OSError):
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
        released = self._woken in _readable([self._reader, self._woken])
        if released and not self._more_to_drain():
            self._hand_over()
            return b""
        try:
            data = os.read(self._reader, PIPE_BYTES)
            self._drained += len(data) if released else 0
            self._trickling = not (self.is_terminal or released) and len(data) < FULL_READ
            return data
        except OSError:  # How a terminal says that its last writer has gone.
            return b""
        finally:
            self._mirror_modes()

    def release(self) -> None:
        """The job has ended: stop waiting for processes that it left behind."""
        os.write(self._wake, b".")

    def close(self) -> None:
        os.close(self._reader)

    def resize(self) -> None:
        with suppress(OSError, termios.error):
            fcntl.ioctl(self._reader, termios.TIOCSWINSZ, fcntl.ioctl(self._destination, termios.TIOCGWINSZ, bytes(8)))

    def _more_to_drain(self) -> bool:
        """Only our own waiting counts: however slow the destination, all that the job itself wrote is read."""
        began = time.monotonic()
        ready = _readable([self._reader], timeout_s=0.05)
        self._lingered_s += time.monotonic() - began
        return bool(ready) and self._lingered_s < LINGER_S and self._drained <= PIPE_BYTES

    def _hand_over(self) -> None:
        # Without a reader, the job's background children would die of SIGPIPE when we exit.
        subprocess.Popen(["/bin/cat"], stdin=self._reader, stdout=self._destination, stderr=DEVNULL)

    def _mirror_modes(self) -> None:
        """curses sets input modes on its output device, but the keys come from the real terminal."""
        if not self.is_terminal:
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
        self.signalled = False  # Told to end, by anyone.
        self.interrupted = False  # By the keys of our terminal.
        self._channels = channels
        self._job: subprocess.Popen[bytes] | None = None
        self._early: list[int] = []
        # The job starts out ignoring or blocking what we did, as under nohup, but it may change its mind.
        self._ignored = {number for number in _RELAYED if signal.getsignal(number) == signal.SIG_IGN}
        for number in _RELAYED:
            signal.signal(number, self._on_signal)
        signal.signal(signal.SIGWINCH, self._on_resize)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [*_RELAYED, signal.SIGWINCH])
        self._witness = _start_witness()  # Now, so that nothing is left to fail once the job runs.

    def relay_to(self, job: subprocess.Popen[bytes]) -> None:
        if self._witness.poll() is not None:
            self._witness = _start_witness()
        self._job = job
        for number in self._early:
            job.send_signal(number)

    def write_failed(self, error: OSError) -> None:
        """Past the file size limit, the kernel would have signalled the job and not us."""
        limited = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
        if self._job and limited and error.errno == errno.EFBIG:
            self._job.send_signal(signal.SIGXFSZ)

    def close(self) -> None:
        for number in _RELAYED:
            signal.signal(number, signal.SIG_IGN if number in self._ignored else signal.SIG_DFL)
        self._witness.communicate()

    def _on_signal(self, number: int, _: object) -> None:
        self.signalled |= number in _ENDING and number not in self._ignored
        by_key = number in _KEYS and number not in self._ignored and _is_in_the_foreground()
        if not self._job:
            self.interrupted |= by_key
            self._early.append(number)
            return
        try:
            self._witness.wait(0.1)
            self.interrupted |= by_key  # A key signals the whole group.
            self._witness = _start_witness()
        except subprocess.TimeoutExpired:
            self._job.send_signal(number)

    def _on_resize(self, number: int, _: object) -> None:
        for channel in self._channels:
            channel.resize()
        if self._job:
            self._job.send_signal(number)  # It may have asked for the size before we passed it on.


def _is_in_the_foreground() -> bool:
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _start_witness() -> subprocess.Popen[bytes]:
    script = f"trap exit {' '.join(str(number.value) for number in _RELAYED)}; read line"
    return subprocess.Popen(["/bin/sh", "-c", script], stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)


def exit_with(status: int) -> NoReturn:
    os._exit(status)


def die_of(number: int) -> None:
    """End as the job did, so that a shell sees a signal and not an exit status."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):  # SIGKILL has no handler to reset.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    os.kill(os.getpid(), number)


def start_detached(command: Sequence[str], cwd: Path, environ: Mapping[str, str], log: Path) -> int:
    """Start a process that is not our child and shares no terminal or pipe with us. Returns its id."""
    script = 'log=$1; shift; "$@" >>"$log" 2>&1 </dev/null & echo $!'
    launcher = ["/bin/sh", "-c", script, "sh", str(log), *command]
    return int(subprocess.check_output(launcher, stdin=DEVNULL, cwd=cwd, env=environ, start_new_session=True))


def tied_to_input(command: Sequence[str]) -> list[str]:
    """The same process, but it gets SIGTERM when its standard input closes. Start it in a session of its own."""
    return ["/bin/sh", "-c", 'exec 3<&0; (read line <&3; kill 0) & exec "$@" 3<&-', "sh", *command]
