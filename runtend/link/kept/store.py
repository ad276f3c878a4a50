"""The folder of a machine's kept output: finding one in it, deleting one, and holding them all to the budget."""

import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runtend.link.kept.about import About, load_about
from runtend.link.kept.share import BLOCK_BYTES, on_disk
from runtend.protocol.events import Timestamp
from runtend.protocol.settings import KeepSettings
from runtend.system.home import Home
from runtend.system.waiting import wait_until

FOLDER = "kept"
SWEPT_FILE = ".swept"
SWEEP_EVERY_S = 600
SHARES = 10  # One job may have a tenth of the budget.
FULLEST = 0.9  # A sweep leaves room for what is written before the next one.
DAY_S = 86_400
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Footprint:
    folder: Path
    size: int
    written_at: Timestamp


class KeptStore:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._root = home.machine / FOLDER

    def folder_of(self, name: str) -> Path:
        if not _ID.fullmatch(name):
            raise ValueError("not an id")
        return self._root / name

    def create(self, name: str) -> Path:
        self._home.folder(FOLDER)
        folder = self.folder_of(name)
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def get(self, name: str) -> About | None:
        if not _ID.fullmatch(name):
            return None
        return load_about(self.folder_of(name))

    def once_finished(self, about: About, patience_s: float) -> About:
        """If its job has ended, wait until the rest of its output is written."""

        def is_finished() -> bool:
            latest = self.get(about.id)
            return not latest or not latest.is_finishing

        wait_until(is_finished, patience_s)
        return self.get(about.id) or about

    def ids(self) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            return sorted(path.name for path in self._root.iterdir() if _ID.fullmatch(path.name))
        return []

    def sessions(self) -> list[str]:
        return sorted({session for about in self._all() for session in about.sessions})

    def of_session(self, session: str) -> list[About]:
        """Return the outputs of a session and its subagents, from the one that began first."""
        found = [about for about in self._all() if session in about.sessions]
        return sorted(found, key=lambda about: about.began_at)

    def _all(self) -> list[About]:
        return [about for about in map(self.get, self.ids()) if about]

    def delete(self, name: str) -> bool:
        """Return whether there was such an output. A link that is still writing it finds it gone, and stops."""
        if name not in self.ids():
            return False
        _remove(self.folder_of(name))
        return True

    def usage(self) -> list[Footprint]:
        found = []
        for name in self.ids():
            with suppress(OSError):  # Another link may be deleting it.
                found.append(_usage_of(self.folder_of(name)))
        return found

    def sweep_if_due(self, settings: KeepSettings) -> None:
        with suppress(OSError):
            if (
                not _is_off_for_all(settings)
                and abs(time.time() - (self._root / SWEPT_FILE).stat().st_mtime) < SWEEP_EVERY_S
            ):
                return
        self.sweep(settings)

    def sweep(self, settings: KeepSettings) -> int:
        """Delete what the settings leave no room for, and return how many bytes a job that still runs may have."""
        outputs = sorted(self.usage(), key=lambda usage: usage.written_at)
        with suppress(OSError):
            (self._root / SWEPT_FILE).touch(mode=0o600)

        room = int(FULLEST * settings.max_bytes)
        total = sum(usage.size for usage in outputs)
        oldest = time.time() - settings.days * DAY_S
        keeps_any = not _is_off_for_all(settings)
        live = []
        for usage in outputs:
            if keeps_any and total <= room and usage.written_at >= oldest:
                break
            if keeps_any and _is_live(usage):
                live.append(usage)
                continue
            with suppress(OSError):
                _remove(usage.folder)
                total -= usage.size

        if total > room:  # All that is left belongs to jobs that still run.
            return room // max(len(live), SHARES)
        return settings.max_bytes // SHARES


def _is_off_for_all(settings: KeepSettings) -> bool:
    """A variable switches keeping off for one command, which is no reason to delete what the others have kept."""
    return not settings.enabled and "RUNTEND_KEEP__ENABLED" not in os.environ


def _is_live(usage: Footprint) -> bool:
    about = load_about(usage.folder)
    return about is not None and about.is_live


def _usage_of(folder: Path) -> Footprint:
    statuses = [folder.stat()]
    size = BLOCK_BYTES
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                statuses.append(entry.stat())
                size += on_disk(statuses[-1].st_size)
    return Footprint(folder, size, max(status.st_mtime for status in statuses))


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)  # Its link may have added a file meanwhile. An error that comes again is raised.
