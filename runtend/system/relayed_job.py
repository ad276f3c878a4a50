"""What both the relay of `runtend run` and a link know about a job: its mark, and where its output goes.

The relay loads this before the job starts, so it imports only quick parts of the standard library.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

# This is set in a stoppable job's environment, so that a stop also finds the children that have lost their parent.
MARK_VARIABLE = "RUNTEND_STOPPABLE"
STARTUP_FOLDER = "python_startup"  # A job that has this folder of ours on its PYTHONPATH is line-buffered.

_DATA_FILE = re.compile(r"(?i)\.(?:[ct]sv|(?:nd)?jsonl?|xml|ya?ml|sql|dump|env|pem|key|tar|t?gz|zip|zst|xz|bz2)$")


def is_named_like_data(path: str) -> bool:
    return bool(_DATA_FILE.search(path))


class OutputTarget(NamedTuple):
    """The place that a job's standard output, its standard error or both lead to."""

    name: str
    descriptors: list[int]
    kind: Literal["terminal", "pipe", "socket", "null", "file"]
    # Only a file has the rest.
    path: str = ""
    way_in: str = ""  # A path by which another process can open it.
    start: int = 0
    writers: Sequence[int] = ()  # Copies of the job's descriptors, whose positions show which bytes are the job's.

    @property
    def holds_data(self) -> bool:
        """Whether it is named like a data file, which gets standard error only by accident: `nohup job > users.csv`."""
        return is_named_like_data(self.path)
