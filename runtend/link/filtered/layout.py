"""How a session's drop box looks on disk. The tap imports this before a command starts, so it must stay light.

ROOT/BOX/            one for each session, locked for as long as its link is there to empty it
  socket             takes the descriptor of a slot that is in a sandbox's private folder
  pulse              a named pipe that the link reads, by which a shell can tell that the link is still there
  SLOT/ticket        says which call the slot is for
  SLOT/whole.PID     all that one pipeline gave its filter
  SLOT/cut.PID       only the start of that, since the copy could not be written to its end
"""

import hashlib
import os
from pathlib import Path

SOCKET = "socket"
TICKET = "ticket"
# `hosts/tap/copier.sh` has these three names too.
PULSE = "pulse"
WHOLE = "whole."
CUT = "cut."

SHARED_TEMP = Path("/tmp")  # Most sandboxes let a command write here, and not to runtend's home.


def box_roots(copies_folder: Path) -> list[Path]:
    return [copies_folder, SHARED_TEMP / f"runtend-taps-{os.getuid()}"]


def box_name(copies_folder: Path, session: str) -> str:
    """Return a name that differs for each home and session."""
    digest = hashlib.sha256(os.fsencode(f"{copies_folder} {session}")).hexdigest()
    return f"box-{digest[:20]}"


def open_own_folder(path: Path | str, within: int | None = None) -> int:
    """Open a folder that only this user can write to, or raise `OSError`. Anyone can take a name in /tmp."""
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=within)
    status = os.fstat(folder)
    if status.st_uid != os.getuid() or status.st_mode & 0o022:
        os.close(folder)
        raise PermissionError(f"{path} is not private")
    return folder


def is_attended(box: int) -> bool:
    """Return whether a link holds the box. A lock ends with its process, and can be seen from inside a sandbox."""
    import fcntl  # Windows has none, and no tap either.

    try:
        fcntl.flock(box, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    fcntl.flock(box, fcntl.LOCK_UN)
    return False


def socket_address(box: int) -> str:
    """Return a name for the box's socket that is short enough, however long its path. Only Linux has such a name."""
    return f"/proc/self/fd/{box}/{SOCKET}"
