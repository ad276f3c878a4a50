"""Where a terminal's messages go, and whether anyone can be reading there."""

import os
import stat
import subprocess
from contextlib import suppress
from typing import Protocol

STDERR = 2


class Screen(Protocol):
    def show(self, text: str) -> bool:
        """Print on lines of its own. False if nobody could have seen it."""

    def ring(self) -> None: ...

    def is_attended(self) -> bool: ...


class OwnScreen:
    """This process's standard error."""

    def show(self, text: str) -> bool:
        encoding = (os.name == "nt" and os.device_encoding(STDERR)) or "utf-8"  # A console has its own code page.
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


def has_a_reader(*, is_terminal: bool, is_pipe: bool) -> bool:
    """A file such as nohup.out has none, and neither has a pane that nobody is attached to."""
    # A pipe may lead to `tee` in a terminal, if we have one.
    return (is_terminal or (is_pipe and _has_terminal())) and not _is_detached()


def _has_terminal() -> bool:
    with suppress(OSError):
        os.close(os.open("CONOUT$" if os.name == "nt" else "/dev/tty", os.O_WRONLY))
        return True
    return False


def _is_detached() -> bool:
    if os.environ.get("TMUX") and (pane := os.environ.get("TMUX_PANE")):
        return _said("tmux", "display-message", "-p", "-t", pane, "#{session_attached}").strip() == "0"
    return bool(session := os.environ.get("STY")) and "(Detached)" in _said("screen", "-ls", session or "")


def _said(*command: str) -> str:
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1).stdout
    return ""
