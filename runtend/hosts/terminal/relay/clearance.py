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
from runtend.system.quick_home import current_folder, home_path

FOLDER = "cleared"
_FILES = ("runtend.toml", "login.json")
# The answer also depends on the variables of an agent's shell. The list of hosts is too slow to load here, so the link
# leaves their names in this file.
SHELL_VARIABLES_FILE = "variables"


class Clearance(NamedTuple):
    home: str
    anywhere: str  # The start of the file's name.
    here: str  # The same if the settings exclude some folders, so that the answer holds for this one alone.

    @classmethod
    def for_this_shell(cls, session: str | None) -> "Clearance":
        home = home_path()  # If `Home` differs, no link leaves an answer here, and `run` waits.
        variables = sorted(item for item in os.environ.items() if item[0].startswith("RUNTEND_"))
        stamps = [_stamp(os.path.join(home, name)) for name in _FILES]
        facts = [__version__, sys.executable, session, variables, stamps]
        return cls(home, _name(facts), _name([facts, current_folder()]))

    def monitor(self) -> str | None:
        """Return the words with which a link named the monitor, if one found nothing wrong with the same facts."""
        variables = self._read(SHELL_VARIABLES_FILE)
        if variables is None:
            return None
        ending = name_ending(variables.split())
        return self._read(self.anywhere + ending) or self._read(self.here + ending)

    def _read(self, name: str) -> str | None:
        with suppress(OSError, ValueError), open(os.path.join(self.home, FOLDER, name), encoding="utf-8") as file:
            return file.read()
        return None


def name_ending(shell_variables: list[str]) -> str:
    """Return the rest of a clearance's name, which stands for the values of these variables."""
    return _name([(name, os.environ.get(name)) for name in shell_variables])


def _stamp(path: str) -> object:
    """Return a value that changes whenever the file does."""
    try:
        status = os.stat(path)
    except OSError as error:
        return error.errno
    return status.st_ino, status.st_ctime_ns, status.st_size


def _name(facts: object) -> str:
    return f"{zlib.crc32(ascii(facts).encode()):08x}"
