"""How a command in an agent's shell finds the session that it belongs to."""

import hashlib
import os
from pathlib import Path

from runtend.home import Home

SESSIONS = "sessions-1"
_VARIABLES = ("DSH_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


def open_mark(home: Home, session: str) -> Path:
    """It exists while a link serves that session."""
    return home.machine / SESSIONS / f"{hashlib.sha256(session.encode(errors='replace')).hexdigest()[:24]}.open"


def surrounding_session() -> str | None:
    names = filter(None, map(os.environ.get, _VARIABLES))
    return next((name for name in names if open_mark(Home.from_environment(), name).exists()), None)


def network_is_cut_off() -> bool:
    return bool(os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"))
