"""The files by which any process on this machine can tell that a link here serves a session."""

import hashlib
from pathlib import Path

from runtend.system.home import Home

SESSIONS = "sessions-1"
NAME_CHARS = 24


def open_session_file(home: Home, session: str) -> Path:
    """Return the file that exists while a link serves that session."""
    name = hashlib.sha256(session.encode(errors="replace")).hexdigest()[:NAME_CHARS]
    return home.machine / SESSIONS / f"{name}.open"


def opened_here_at(home: Home, session: str) -> float:
    """Return when a link on this machine began to serve that session, or 0 if none does."""
    try:
        return open_session_file(home, session).stat().st_mtime
    except OSError:
        return 0
