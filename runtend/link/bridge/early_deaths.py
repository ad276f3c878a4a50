"""Finds a job that an agent's command has started in the background, and that had crashed when the call returned.

No process is left to tie it to the command. So its log must be one that the command began afresh a moment ago, and
must end in an error that the agent has not been shown.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runtend.link.processes.files.open_files import STDERR, written_by
from runtend.link.processes.files.recognising import is_plainly_a_log
from runtend.link.processes.marks import everyone
from runtend.protocol.events import Timestamp
from runtend.text.commands.background import background_work
from runtend.text.output.errors import names_a_cause

LOOK_AFTER_S = 1  # By then the shell has emptied the log, and a job that lives has it open.
FRESH_S = 15
RESULT_TOLD_WITHIN_S = 2  # A host tells of a job's end and of its call's result in either order.
TAIL_BYTES = 8192
MAX_AWAITED = 8


@dataclass(frozen=True)
class LaunchedLog:
    command: str
    folder: Path
    path: Path  # Its links are resolved.
    shown: str  # The call's result.
    returned_at: Timestamp


class EarlyDeaths:
    def __init__(self, may_read: Callable[[Path], bool]) -> None:
        self._may_read = may_read
        self._awaited: list[LaunchedLog] = []
        self._watched_until: Timestamp = 0

    def note_command(self, command: str, folder: Path, shown: str, now: Timestamp) -> None:
        """Take in a command whose call has returned."""
        for work in background_work(command):
            if work.begins_its_file and "\0" not in work.folder + work.file:
                its_folder = folder / os.path.expanduser(work.folder)  # noqa: PTH111 - That of `Path` may raise.
                path = Path(os.path.realpath(its_folder / work.file))
                others = [log for log in self._awaited if log.path != path]
                self._awaited = [*others, LaunchedLog(command, its_folder, path, shown, now)][-MAX_AWAITED:]

    def note_living(self, files: set[str]) -> None:
        """A job that writes these has been found alive, so its own watch tells of its end."""
        self._awaited = [log for log in self._awaited if str(log.path) not in files]

    def note_watched_call(self, ended_at: Timestamp) -> None:
        """A call that ran long enough to have a watch has had its logs read by that."""
        self._watched_until = ended_at + RESULT_TOLD_WITHIN_S

    def find(self, killed_at: Timestamp, now: Timestamp) -> list[LaunchedLog]:
        """Return each such job's log once. `killed_at` is when the agent last ended any process."""
        due = [log for log in self._awaited if now >= log.returned_at + LOOK_AFTER_S]
        self._awaited = [log for log in self._awaited if log not in due]
        since = max(killed_at, self._watched_until)
        return [log for log in due if log.returned_at >= since and self._shows_a_death(log)]

    def _shows_a_death(self, log: LaunchedLog) -> bool:
        if not (is_plainly_a_log(log.path, [STDERR]) and self._may_read(log.path)):
            return False
        errors = [line.strip() for line in _fresh_tail(log) if names_a_cause(line)]
        if not errors or any(error in log.shown for error in errors):
            return False
        return not any(file.path == str(log.path) for process in everyone() for file in written_by(process))


def _fresh_tail(log: LaunchedLog) -> list[str]:
    with suppress(OSError):
        status = log.path.stat()
        if log.path.is_file() and status.st_mtime >= log.returned_at - FRESH_S:
            with log.path.open("rb") as file:
                file.seek(max(status.st_size - TAIL_BYTES, 0))
                return file.read(TAIL_BYTES).decode(errors="replace").splitlines()
    return []
