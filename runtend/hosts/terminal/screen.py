"""Where a terminal's messages go, and whether anyone can be reading there."""

import os
import stat
import subprocess
from contextlib import suppress
from typing import Protocol

STDOUT = 1
STDERR = 2


class Screen(Protocol):
    def show(self, text: str) -> bool:
        """Print the text on lines of its own. Return false if nobody could have seen it."""

    def ring(self) -> None: ...

    def is_attended(self) -> bool: ...

    def is_all_terminal(self) -> bool:
        """Return whether standard output and standard error both lead to a terminal."""


class OwnScreen:
    """This process's standard error."""

    def show(self, text: str) -> bool:
        encoding = "utf-8"
        if os.name == "nt":  # A console has its own code page.
            encoding = os.device_encoding(STDERR) or encoding
        try:
            with open(STDERR, "wb", closefd=False) as stderr:
                stderr.write(text.encode(encoding, errors="replace") + b"\n")
        except OSError:
            return False
        return True

    def ring(self) -> None:
        with suppress(OSError):
            if os.isatty(STDERR):
                os.write(STDERR, b"\a")

    def is_attended(self) -> bool:
        try:
            is_pipe = stat.S_ISFIFO(os.fstat(STDERR).st_mode)
        except OSError:
            return False
        return has_a_reader(is_terminal=os.isatty(STDERR), is_pipe=is_pipe)

    def is_all_terminal(self) -> bool:
        return os.isatty(STDOUT) and os.isatty(STDERR)


def has_a_reader(*, is_terminal: bool, is_pipe: bool) -> bool:
    """Return whether a person may be reading. Nobody reads a file such as nohup.out, or a detached pane."""
    # A pipe may lead to `tee` in a terminal, if we have one.
    may_reach_a_terminal = is_terminal or (is_pipe and _has_terminal())
    return may_reach_a_terminal and not _is_detached()


def _has_terminal() -> bool:
    if os.name == "nt":
        device = "CONOUT$"
    else:
        device = "/dev/tty"
    try:
        os.close(os.open(device, os.O_WRONLY))
    except OSError:
        return False
    return True


def _is_detached() -> bool:
    """Return whether we run in a session of tmux or GNU Screen that nobody is attached to."""
    pane = os.environ.get("TMUX_PANE")
    if pane and os.environ.get("TMUX"):
        clients = _output_of("tmux", "display-message", "-p", "-t", pane, "#{session_attached}")
        return clients.strip() == "0"
    session = os.environ.get("STY")
    if session:
        return "(Detached)" in _output_of("screen", "-ls", session)
    return False


def _output_of(*command: str) -> str:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
