"""Tells whether a thread's user is still there. The daemon runs a thread after they have quit, and does not say so."""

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
PS_TIMEOUT_S = 1
_WITHOUT_THE_DAEMON = {"app-server", "--no-daemon", "exec"}


class Presence:
    """Make one as the user types a prompt, from the terminals that may be theirs.

    A terminal shows one thread. So a thread claims its terminal in a file, and has been left once another claims it.
    """

    def __init__(self, thread: str, terminals: list[psutil.Process], *, shows_one: bool = True) -> None:
        self.disabled = any(_disables_runtend(terminal) for terminal in terminals)
        self._thread = thread
        self._terminals = []
        for terminal in terminals:
            process = ProcessId.of(terminal.pid)
            if process:
                self._terminals.append(process)

        claims = Home.from_environment().folder("codex-terminals")
        self._claim: Path | None = None
        if shows_one and len(self._terminals) == 1 and _just_typed_in(terminals[0]):
            self._claim = claims / str(self._terminals[0].pid)
            write_private(self._claim, thread)
        _remove_stale(claims)

    @property
    def certain(self) -> bool:
        """Whether the user is surely there, which needs every terminal that may be theirs to be open."""
        if not self._terminals or self._has_been_left():
            return False
        return all(terminal.find() for terminal in self._terminals)

    @property
    def gone(self) -> bool:
        """Whether the user has surely gone."""
        if not self._terminals:
            return False
        return not any(terminal.find() for terminal in self._terminals) or self._has_been_left()

    @property
    def ambiguous(self) -> bool:
        return len(self._terminals) > 1

    def _has_been_left(self) -> bool:
        if not self._claim:
            return False
        try:
            return self._claim.read_text() != self._thread
        except OSError:
            return False


def likely_terminals(codex_home: Path, cwd: str) -> list[psutil.Process]:
    """Return the daemon's terminals that fit best. To have just been typed in counts first, and then the folder."""
    fits = {}
    for process in psutil.process_iter():
        with suppress(*PSUTIL_ERRORS):
            if process.name() == "codex" and _uses_daemon(process, codex_home) and _device(process):
                is_in_folder = process.cwd() == os.path.realpath(cwd)
                fits[process] = (_just_typed_in(process), is_in_folder)

    best = max(fits.values(), default=())
    if not any(best):
        return []
    return [process for process, fit in fits.items() if fit == best]


def _remove_stale(claims: Path) -> None:
    for claim in claims.iterdir():
        if claim.name.isdecimal() and not psutil.pid_exists(int(claim.name)):
            claim.unlink(missing_ok=True)


def _just_typed_in(terminal: psutil.Process) -> bool:
    device = _device(terminal)
    if not device:
        return False
    try:
        return time.time() - device.stat().st_atime < JUST_TYPED_S
    except OSError:
        return False


def _device(process: psutil.Process) -> Path | None:
    """Return its terminal. psutil lists the terminals once, so `Process.terminal` misses any that was opened since."""
    try:
        if psutil.LINUX:  # There `ps` may not be installed.
            device = Path(f"/proc/{process.pid}/fd/0").readlink()
        else:
            command = ["ps", "-o", "tty=", "-p", str(process.pid)]
            done = subprocess.run(command, capture_output=True, text=True, timeout=PS_TIMEOUT_S)
            device = Path("/dev", done.stdout.strip())
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not str(device).startswith(("/dev/pts/", "/dev/tty")):
        return None
    return device


def _uses_daemon(process: psutil.Process, codex_home: Path) -> bool:
    if _WITHOUT_THE_DAEMON.intersection(process.cmdline()):
        return False
    environ = process.environ()
    home = environ.get("CODEX_HOME") or Path(environ.get("HOME", ""), ".codex")
    return os.path.realpath(home) == os.path.realpath(codex_home)


def _disables_runtend(terminal: psutil.Process) -> bool:
    """Read the terminal's own environment, since ours is the daemon's, which another terminal may have started."""
    try:
        return is_disabled(terminal.environ())
    except PSUTIL_ERRORS:
        return False
