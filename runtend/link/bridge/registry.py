"""A session's watches on disk, so that a restarted link or a resumed session carries them on."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from runtend.link.reading.logs import Cursor
from runtend.link.sessions.agent_shell import SESSIONS, open_session_file
from runtend.protocol.checks import ABANDON_AFTER_S
from runtend.protocol.events import Started
from runtend.system.home import Home, write_private
from runtend.system.process import ProcessId


@dataclass
class Registration:
    spec: Started
    logs: list[str]
    process: ProcessId | None
    slurm: str | None = None
    job_cursor: int = 0
    log_cursors: dict[str, Cursor] = field(default_factory=dict)


_STORED = TypeAdapter(list[Registration], config={"ser_json_bytes": "base64", "val_json_bytes": "base64"})


class Registry:
    def __init__(self, home: Home, session: str) -> None:
        _folder(home)
        self._path = open_session_file(home, session).with_suffix(".json")
        self._mark = open_session_file(home, session)
        self._saved = b"[]"

    def load(self) -> list[Registration]:
        try:
            self._saved = self._path.read_bytes()
            return _STORED.validate_json(self._saved)
        except (FileNotFoundError, ValidationError):
            return []

    def save(self, registrations: list[Registration]) -> None:
        if (stored := _STORED.dump_json(registrations)) == self._saved:
            return
        self._saved = stored
        if registrations:
            write_private(self._path, stored.decode())
        else:
            self.delete()

    def mark_open(self) -> None:
        self._mark.touch()

    def mark_closed(self) -> None:
        self._mark.unlink(missing_ok=True)

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)


def prune(home: Home) -> None:
    """Drop what the monitor has long given up on."""
    for path in _folder(home).iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > 10 * ABANDON_AFTER_S:
                path.unlink()


def _folder(home: Home) -> Path:
    return home.folder(SESSIONS)
