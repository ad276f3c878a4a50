"""Unsent events go from the folder of a member's token to the member's own, once we know whose token it is."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from runtend.system.home import Home

log = logging.getLogger(__name__)


def inherit(home: Home, heir: str, folder: str) -> None:
    """Note that a folder's spools are the heir's. A link may still be writing there, so they move later."""
    notes = _notes(home, heir)
    notes.mkdir(mode=0o700, parents=True, exist_ok=True)
    (notes / folder).touch()


def collect_inherited(home: Home, heir: Path) -> None:
    """Move this machine's spools that `inherit` has noted into the heir's folder."""
    for note in _notes(home, heir.name).glob("*"):
        for spool in list((home.machine / note.name).glob("*.db")):
            try:
                _move(spool, heir / spool.name)
            except Timeout:
                log.debug("spool %s is still in use, so a later link moves it", spool.stem)
            except OSError:
                log.warning("spool %s could not be moved", spool.stem, exc_info=True)


def _notes(home: Home, heir: str) -> Path:
    return home.root / "inherited" / heir


def _move(old: Path, new: Path) -> None:
    with FileLock(old.with_suffix(".lock"), blocking=False):
        # A killed link's last events are in SQLite's log, which must be there before any link sees the spool.
        with suppress(FileNotFoundError):
            shutil.copy2(old.with_suffix(".db-wal"), new.with_suffix(".db-wal"))
        old.rename(new)
        old.with_suffix(".db-wal").unlink(missing_ok=True)
    old.with_suffix(".lock").unlink(missing_ok=True)
