"""What a command can tell about the agent's shell that it runs in: its session, and its sandbox."""

import hashlib
import os
from pathlib import Path

from runtend.system.home import Home

SESSIONS = "sessions-1"
_VARIABLES = ("DSH_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


def open_session_file(home: Home, session: str) -> Path:
    """It exists while a link serves that session."""
    return home.machine / SESSIONS / f"{hashlib.sha256(session.encode(errors='replace')).hexdigest()[:24]}.open"


def opened_here_at(home: Home, session: str) -> float:
    """When a link on this machine began to serve that session. 0 if none does."""
    try:
        return open_session_file(home, session).stat().st_mtime
    except OSError:
        return 0


def agent_session_id() -> str | None:
    names = filter(None, map(os.environ.get, _VARIABLES))
    return next((name for name in names if open_session_file(Home.from_environment(), name).exists()), None)


def sandbox_has_no_network() -> bool:
    return bool(os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"))
