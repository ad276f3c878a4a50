"""What Claude Code says that it is doing. Each of its processes keeps a file of that, for `claude agents` to list.

No hook fires when a prompt is answered, or when a turn is cancelled before the model's first word. This file changes.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runtend.protocol.events import Timestamp

IDLE = ("idle", "shell")  # The second means that commands still run in the background.


@dataclass(frozen=True)
class HostStatus:
    """With its defaults, nothing is known."""

    session: str = ""
    is_idle: bool = False
    waiting_for: str = ""  # The kind of dialog that is open, in Claude Code's words.
    since: Timestamp = 0


class StatusFile:
    def __init__(self, config_folder: Path, pids: Sequence[int]) -> None:
        """`pids` are this process's ancestors, since a wrapper may stand between Claude Code and its servers."""
        self._paths = [config_folder / "sessions" / f"{pid}.json" for pid in pids]
        self._found: Path | None = None
        self._latest = HostStatus()

    def read(self, session: str) -> HostStatus:
        """Return the status. If the file is being written or has no status yet, return what it said before."""
        if not self._found:
            self._found = self._file_of(session)
        if self._found:
            self._latest = _status_in(self._found) or self._latest
        return self._latest

    def _file_of(self, session: str) -> Path | None:
        """An ancestor may be another Claude Code, whose agent has started this one."""
        for path in self._paths:
            status = _status_in(path)
            if status and status.session == session:
                return path
        return None


def _status_in(path: Path) -> HostStatus | None:
    try:
        record = json.loads(path.read_bytes())
        return HostStatus(
            session=str(record["sessionId"]),
            is_idle=record["status"] in IDLE,
            waiting_for=str(record.get("waitingFor") or ""),
            since=record["statusUpdatedAt"] / 1000,
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None
