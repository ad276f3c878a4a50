"""The terminal in which a person sees a session, and whether they have been at it since a long turn ended."""

import sys
from collections.abc import Mapping
from pathlib import Path

import psutil

from runtend.link.sessions.raw_events import RawEvent, RawTurnEnd, RawUserMessage
from runtend.protocol.events import SessionTerminal, Timestamp
from runtend.protocol.session_card import LONG_TURN_S
from runtend.system.tty import terminal_device

REDRAW_S = 2  # A host may query its terminal as it redraws, and the answer is input too.


def terminal_of(pid: int | None) -> SessionTerminal | None:
    """Return the terminal that this process runs in, if it has one."""
    if pid is None or sys.platform == "win32":
        return None
    try:
        process = psutil.Process(pid)
        device = process.terminal() or terminal_device(process)
        variables = process.environ()
    except psutil.Error:
        return None
    if not device:
        return None

    socket = tmux_socket_in(variables)
    return SessionTerminal(device=str(device), tmux_socket=socket, tmux_pane=variables.get("TMUX_PANE", ""))


def tmux_socket_in(variables: Mapping[str, str]) -> str:
    """tmux sets its variable to its socket, its pid and a session's number, with commas between them."""
    return variables.get("TMUX", "").rsplit(",", 2)[0]


def has_had_input(terminal: SessionTerminal, since: Timestamp) -> bool:
    """Like `w`, go by the time of the last input, and read none. `since` is when the host last drew something new."""
    try:
        return Path(terminal.device).stat().st_atime > since + REDRAW_S
    except OSError:
        return False


class Lookout:
    """Tells when someone comes to the terminal."""

    def __init__(self, terminal: SessionTerminal | None) -> None:
        self._terminal = terminal
        self._ended_at: Timestamp | None = None  # Of a long turn that nobody has looked at.

    def hear(self, event: RawEvent, now: Timestamp) -> None:
        if isinstance(event, RawUserMessage):
            self._ended_at = None
        elif isinstance(event, RawTurnEnd) and (event.awake_s or 0) > LONG_TURN_S:
            self._ended_at = now

    def someone_has_looked(self) -> bool:
        """Return True once for each long turn, after the first input that follows it."""
        if not self._terminal or self._ended_at is None:
            return False
        if not has_had_input(self._terminal, since=self._ended_at):
            return False
        self._ended_at = None
        return True
