"""Windows has plain pipes, and a console that signals all its processes itself."""

import ctypes
import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

assert sys.platform == "win32"  # So that mypy checks this file for Windows alone.

import _winapi  # noqa: E402
import msvcrt  # noqa: E402

LOOK_EVERY_S = 0.01


class Launcher:
    def spawn(
        self, command: Sequence[str], stdout: int | None, stderr: int | None, environ: Mapping[str, str]
    ) -> subprocess.Popen[bytes]:
        return subprocess.Popen(_runnable(command), stdout=stdout, stderr=stderr, env=environ, close_fds=False)

    def become(self, command: Sequence[str]) -> NoReturn:
        signal.signal(signal.SIGINT, lambda *_: None)  # The console tells the job too.
        exit_with(subprocess.call(_runnable(command), close_fds=False))  # `exec` would return to the shell at once.

    def let_go(self, descriptor: int) -> None:
        """It is closed when we exit."""


def _runnable(command: Sequence[str]) -> list[str]:
    """Unlike a shell, `CreateProcess` finds neither `npm.cmd` nor a way to run `job.ps1`."""
    if command[0].lower().endswith(".ps1"):
        return [shutil.which("pwsh") or "powershell", "-NoProfile", "-File", *command]
    if not (program := shutil.which(command[0])) and not Path(command[0]).exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
    return [program or command[0], *command[1:]]


def write_error(descriptor: int) -> OSError | None:
    """Only a write tells."""
    return None


def is_broken_pipe(error: OSError) -> bool:
    """The C runtime gives EINVAL for a write to a pipe that has no reader."""
    return isinstance(error, ConnectionError) or error.errno == errno.EINVAL


def is_same_output(one: int, other: int) -> bool:
    """Pipes and consoles all have inode 0 here, so `sameopenfile` takes any two for one."""
    if os.fstat(one).st_ino:
        return os.path.sameopenfile(one, other)
    handles = (ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)) for descriptor in (one, other))
    on_console = all(map(_is_console, (one, other)))
    return bool(on_console or ctypes.WinDLL("kernelbase").CompareObjectHandles(*handles))


def _is_console(descriptor: int) -> bool:
    """`isatty` is true of NUL too."""
    handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_ulong()
    return bool(ctypes.WinDLL("kernel32").GetConsoleMode(handle, ctypes.byref(mode)))


def exit_with(status: int) -> NoReturn:
    """A crash's status, such as 0xC0000005, does not fit the signed number that `_exit` takes."""
    os._exit(ctypes.c_int32(status).value)


class Channel:
    is_terminal = False

    def __init__(self, destination: int) -> None:
        self._reader, self.writer = os.pipe()
        self._released = threading.Event()

    def read(self) -> bytes:
        """A blocked read cannot be woken here, and a process that the job left behind may hold the pipe for ever."""
        pipe = msvcrt.get_osfhandle(self._reader)
        with suppress(BrokenPipeError):
            while not _winapi.PeekNamedPipe(pipe, 0)[0]:
                if self._released.wait(LOOK_EVERY_S) and not _winapi.PeekNamedPipe(pipe, 0)[0]:
                    return b""
        return os.read(self._reader, 1 << 16)

    def release(self) -> None:
        self._released.set()

    def close(self) -> None:
        os.close(self._reader)


class Signals:
    def __init__(self, channels: Sequence[Channel]) -> None:
        self.signalled = self.interrupted = False
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, self._on_key)

    def _on_key(self, *_: object) -> None:
        self.signalled = self.interrupted = True

    def relay_to(self, job: subprocess.Popen[bytes]) -> None:
        """The console has already told the job."""

    def write_failed(self, error: OSError) -> None:
        """No failed write has a signal."""

    def close(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def die_of(number: int) -> None:
    os._exit(128 + number)


def start_detached(command: Sequence[str], cwd: Path, environ: Mapping[str, str], log: Path) -> int:
    """Start a process that has a console of its own, unseen, and so outlives ours. Returns its id."""
    flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with log.open("ab") as output:
        return subprocess.Popen(
            command, cwd=cwd, env=environ, stdin=subprocess.DEVNULL, stdout=output, stderr=output, creationflags=flags
        ).pid


def tied_to_input(command: Sequence[str]) -> list[str]:
    """Here it outlives a parent that is killed, until the next monitor or `runtend down` ends it."""
    return list(command)
