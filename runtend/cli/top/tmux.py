"""Takes a person to the tmux pane in which an agent runs."""

import os
import re
import socket
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from runtend.errors import RuntendError
from runtend.link.sessions.open_sessions import opened_here_at
from runtend.link.sessions.terminal import tmux_socket_in
from runtend.protocol.attention import Listed
from runtend.protocol.status import SessionSummary, WatchSummary
from runtend.system.home import Home
from runtend.text.display import brief

TIMEOUT_S = 3
_PANE_ID = re.compile(r"%\d+")  # It comes from the monitor, and tmux would read much else as a command.


class NoJumpError(RuntendError):
    pass


class Pane(NamedTuple):
    socket: str
    id: str

    @property
    def is_on_our_server(self) -> bool:
        return tmux_socket_in(os.environ) == self.socket

    def command(self, name: str, *arguments: str) -> list[str]:
        return ["tmux", "-S", self.socket, name, "-t", self.id, *arguments]


def find_pane(listed: Listed, everything: Sequence[Listed]) -> Pane:
    """Return the pane of this agent, or of the agent whose job or subagent it is."""
    session = _shown_session(listed, everything)
    if session.state in ("ended", "lost_contact"):
        raise NoJumpError("The agent is gone, so its pane may show something else by now.")
    # A laptop's name changes with its network.
    if session.machine != socket.gethostname() and not opened_here_at(Home.from_environment(), session.id):
        raise NoJumpError(f"The agent runs on {brief(session.machine, 60) or 'another machine'}, and not here.")

    terminal = session.terminal
    if not terminal:
        raise NoJumpError("The agent has no terminal that runtend knows of.")
    if not (os.path.isabs(terminal.tmux_socket) and _PANE_ID.fullmatch(terminal.tmux_pane)):  # noqa: PTH117
        raise NoJumpError(f"The agent is not in tmux. Its terminal is {brief(terminal.device, 60)}.")

    pane = Pane(terminal.tmux_socket, terminal.tmux_pane)
    # An editor that was started from a pane hands that pane's variables on to its own terminals.
    if _run(pane.command("display-message", "-p", "#{pane_tty}")).stdout.strip() != terminal.device:
        raise NoJumpError(f"The agent is not in tmux pane {pane.id} now. Its terminal is {brief(terminal.device, 60)}.")
    return pane


def switch_to(pane: Pane) -> None:
    """Show the pane in the tmux client that shows us."""
    done = _run(pane.command("switch-client"))
    if done.returncode:
        raise NoJumpError(f"tmux could not go there: {brief(done.stderr, 100)}")


def attach_to(pane: Pane) -> None:
    """Show the pane in our own terminal, until its person detaches."""
    environ = {name: value for name, value in os.environ.items() if name != "TMUX"}
    done = subprocess.run(pane.command("attach-session"), env=environ, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise NoJumpError(f"tmux could not go there: {brief(done.stderr, 100)}")


def _shown_session(listed: Listed, everything: Sequence[Listed]) -> SessionSummary:
    sessions = {one.id: one for one in everything if isinstance(one, SessionSummary)}
    session: SessionSummary | None
    if isinstance(listed, WatchSummary):
        session = sessions.pop(listed.session, None)
    else:
        session = listed
    while session and session.subagent:
        session = sessions.pop(session.parent or "", None)
    if not session:
        raise NoJumpError("No running agent has started it, so there is no pane to go to.")
    return session


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT_S, check=False
        )
    except FileNotFoundError:
        raise NoJumpError("tmux is not on PATH here.") from None
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise NoJumpError("tmux does not answer.") from None
