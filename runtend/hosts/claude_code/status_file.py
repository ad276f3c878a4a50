"""What Claude Code says that it is doing. Each of its processes keeps a file of that, for `claude agents` to list.

No hook fires when a prompt is answered, or when a turn is cancelled before the model's first word. This file changes.
"""

import json
from contextlib import suppress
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
    def __init__(self, config_folder: Path, pid: int) -> None:
        self._path = config_folder / "sessions" / f"{pid}.json"
        self._latest = HostStatus()

    def read(self) -> HostStatus:
        """Return the status. If the file is being written or has no status yet, return what it said before."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            record = json.loads(self._path.read_bytes())
            self._latest = HostStatus(
                session=str(record["sessionId"]),
                is_idle=record["status"] in IDLE,
                waiting_for=str(record.get("waitingFor") or ""),
                since=record["statusUpdatedAt"] / 1000,
            )
        return self._latest
