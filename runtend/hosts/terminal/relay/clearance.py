"""Lets a job start before its link is up.

A bad setting must end `run` before the job starts, and the first line must name the monitor. Only a link can tell
either, and it is slow to start. So it leaves its answer in a file that is named after all that the answer depends on.
"""

import os
import sys
import zlib
from contextlib import suppress
from typing import NamedTuple

from runtend import __version__

FOLDER = "cleared"
_FILES = ("runtend.toml", "login.json")
_VARIABLES = ("RUNTEND_", "DSH_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "CODEX_SANDBOX")


class Clearance(NamedTuple):
    home: str
    anywhere: str  # The file's name.
    here: str  # Its name if the settings exclude some folders, so that the answer holds for this one alone.

    @classmethod
    def for_this_shell(cls, session: str | None) -> "Clearance":
        home = _home()
        variables = sorted(item for item in os.environ.items() if item[0].startswith(_VARIABLES))
        stamps = [_stamp(os.path.join(home, name)) for name in _FILES]
        facts = [__version__, sys.executable, session, variables, stamps]
        return cls(home, _name(facts), _name([facts, _folder()]))

    def monitor(self) -> str | None:
        """Return the words with which a link named the monitor, if one found nothing wrong with the same facts."""
        for name in (self.anywhere, self.here):
            with suppress(OSError, ValueError), open(os.path.join(self.home, FOLDER, name), encoding="utf-8") as file:
                return file.read()
        return None


def _home() -> str:
    """Find the home as `Home` does, without a library. If the two differ, no link leaves an answer and `run` waits."""
    named = os.environ.get("RUNTEND_HOME")
    if named:
        return os.path.join(_folder(), os.path.expanduser(named))
    if sys.platform == "darwin":
        usual = "~/Library/Application Support"
    else:
        usual = "~/.local/share"
    return os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual), "runtend")


def _folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It was deleted.
        return ""


def _stamp(path: str) -> object:
    """Return a value that changes whenever the file does."""
    try:
        status = os.stat(path)
    except OSError as error:
        return error.errno
    return status.st_ino, status.st_ctime_ns, status.st_size


def _name(facts: object) -> str:
    return f"{zlib.crc32(ascii(facts).encode()):08x}"
