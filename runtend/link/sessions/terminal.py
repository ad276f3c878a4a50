"""The terminal in which a person sees a session."""

import sys

import psutil

from runtend.protocol.events import Terminal


def terminal_of(pid: int | None) -> Terminal | None:
    """Return the terminal that this process runs in, if it has one."""
    if pid is None or sys.platform == "win32":
        return None
    try:
        process = psutil.Process(pid)
        device = process.terminal()
        variables = process.environ()
    except psutil.Error:
        return None
    if not device:
        return None

    # tmux sets this to its socket, its pid and a session's number, with commas between them.
    socket = variables.get("TMUX", "").rsplit(",", 2)[0]
    return Terminal(device=device, tmux_socket=socket, tmux_pane=variables.get("TMUX_PANE", ""))
