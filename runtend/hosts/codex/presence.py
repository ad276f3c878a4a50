"""Whether a thread's user is still there. The daemon runs a thread after they have quit, and does not say."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from runtend.link.privacy import is_disabled
from runtend.system.home import Home, write_private
from runtend.system.process import PSUTIL_ERRORS, ProcessId

JUST_TYPED_S = 12  # Linux notes a terminal's input only every 8 s.


class Presence:
    """Made as the user types a prompt. When it cannot tell which terminal is theirs, all that might be must stay."""

    def __init__(self, thread: str, terminals: list[psutil.Process], *, shows_one: bool = True) -> None:
        self._thread = thread
        self._claims = Home.from_environment().folder("codex-terminals")
        self._theirs = [name for terminal in terminals if (name := ProcessId.of(terminal.pid))]
        self.disabled = any(map(_disables_runtend, terminals))
        # A terminal shows one thread, so an earlier one has been left.
        self._claimed = shows_one and len(self._theirs) == 1 and _just_typed_in(terminals[0])
        if self._claimed:
            write_private(self._claim(self._theirs[0]), thread)
        for claim in self._claims.iterdir():
            if claim.name.isdecimal() and not psutil.pid_exists(int(claim.name)):
                claim.unlink(missing_ok=True)

    @property
    def certain(self) -> bool:
        return bool(self._theirs) and all(map(ProcessId.find, self._theirs)) and not self._left()

    @property
    def ambiguous(self) -> bool:
        return len(self._theirs) > 1

    @property
    def gone(self) -> bool:
        return bool(self._theirs) and (not any(map(ProcessId.find, self._theirs)) or self._left())

    def _left(self) -> bool:
        with suppress(OSError):
            return self._claimed and self._claim(self._theirs[0]).read_text() != self._thread
        return False

    def _claim(self, terminal: ProcessId) -> Path:
        return self._claims / str(terminal.pid)


def likely_terminals(codex_home: Path, cwd: str) -> list[psutil.Process]:
    """Of the daemon's terminals, those just typed in; and of those, the ones in that folder."""
    found = {}
    for process in psutil.process_iter():
        with suppress(*PSUTIL_ERRORS):
            if process.name() == "codex" and _uses(process, codex_home) and _device(process):
                found[process] = _just_typed_in(process), process.cwd() == os.path.realpath(cwd)
    return [process for process, likeness in found.items() if any(likeness) and likeness == max(found.values())]


def _just_typed_in(terminal: psutil.Process) -> bool:
    with suppress(OSError):
        if device := _device(terminal):
            return time.time() - device.stat().st_atime < JUST_TYPED_S
    return False


def _device(process: psutil.Process) -> Path | None:
    """Its terminal. psutil lists the terminals once, so `Process.terminal` misses any that was opened since."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if psutil.LINUX:  # Where `ps` may not be installed.
            device = Path(f"/proc/{process.pid}/fd/0").readlink()
        else:
            command = ["ps", "-o", "tty=", "-p", str(process.pid)]
            device = Path("/dev", subprocess.run(command, capture_output=True, text=True, timeout=1).stdout.strip())
        if str(device).startswith(("/dev/pts/", "/dev/tty")):
            return device
        return None
    return None


def _uses(process: psutil.Process, codex_home: Path) -> bool:
    environ = process.environ()
    home = environ.get("CODEX_HOME") or Path(environ.get("HOME", ""), ".codex")
    alone = {"app-server", "--no-daemon", "exec"} & set(process.cmdline())
    return not alone and os.path.realpath(home) == os.path.realpath(codex_home)


def _disables_runtend(terminal: psutil.Process) -> bool:
    """Our own environment is the daemon's, which another terminal may have started."""
    with suppress(*PSUTIL_ERRORS):
        return is_disabled(terminal.environ())
    return False
