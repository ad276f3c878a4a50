"""Tells whether a thread's user is still there. The daemon runs a thread after they have quit, and does not say so."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from runtend.hosts.codex.daemon import Daemon, DaemonError
from runtend.link.privacy import is_disabled
from runtend.system.home import Home, write_private
from runtend.system.process import PSUTIL_ERRORS, ProcessId
from runtend.system.tty import terminal_device

JUST_TYPED_S = 12  # Linux notes a terminal's input only every 8 s.
TERMINALS_SERVER = "codex_tui"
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
    for terminal in _all_terminals(codex_home):
        with suppress(*PSUTIL_ERRORS):
            is_in_folder = terminal.cwd() == os.path.realpath(cwd)
            fits[terminal] = (_just_typed_in(terminal), is_in_folder)

    best = max(fits.values(), default=())
    if not any(best):
        return []
    return [process for process, fit in fits.items() if fit == best]


def serving_terminal(codex_home: Path, thread: str) -> psutil.Process | None:
    """Return the terminal that loaded the thread. It serves that thread some tools, on a port that the daemon names."""
    try:
        with closing(Daemon(codex_home)) as daemon:
            wanted = {"threadId": thread, "serverName": TERMINALS_SERVER, "detail": "toolsAndAuthOnly"}
            (server,) = daemon.ask("mcpServerStatus/list", **wanted)["data"]
        port = urlsplit(server["httpOrigin"]).port
    except (DaemonError, KeyError, TypeError, ValueError):
        return None

    for terminal in _all_terminals(codex_home):
        with suppress(*PSUTIL_ERRORS):
            for socket in terminal.net_connections("tcp"):
                if socket.status == psutil.CONN_LISTEN and socket.laddr and socket.laddr.port == port:
                    return terminal
    return None


def _all_terminals(codex_home: Path) -> list[psutil.Process]:
    terminals = []
    for process in psutil.process_iter():
        with suppress(*PSUTIL_ERRORS):
            if process.name() == "codex" and _uses_daemon(process, codex_home) and terminal_device(process):
                terminals.append(process)
    return terminals


def _remove_stale(claims: Path) -> None:
    for claim in claims.iterdir():
        if claim.name.isdecimal() and not psutil.pid_exists(int(claim.name)):
            claim.unlink(missing_ok=True)


def _just_typed_in(terminal: psutil.Process) -> bool:
    device = terminal_device(terminal)
    if not device:
        return False
    try:
        return time.time() - device.stat().st_atime < JUST_TYPED_S
    except OSError:
        return False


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
