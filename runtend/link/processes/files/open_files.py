"""The files that a process has open for writing."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from runtend.link.processes.proc import open_for_writing
from runtend.system.process import PSUTIL_ERRORS

STDOUT = 1
STDERR = 2


@dataclass(frozen=True)
class OpenFile:
    path: str
    descriptor: int
    appends: bool | None  # This is `None` where the system does not say how a file is open.


def written_by(process: psutil.Process) -> list[OpenFile]:
    """Return those files. Where the system does not say how a file is open, go by whether it has changed."""
    found = []
    with suppress(*PSUTIL_ERRORS):
        if psutil.LINUX:  # psutil leaves out a file that only the job's sandbox can see.
            return [OpenFile(*file) for file in open_for_writing(process.pid)]
        for file in process.open_files():
            with suppress(OSError):
                if file.fd in (STDOUT, STDERR) or Path(file.path).stat().st_mtime >= process.create_time():
                    found.append(OpenFile(file.path, file.fd, None))
    return found
