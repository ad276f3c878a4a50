"""What is noted of one kept output, in a file beside its text. This and `segments.py` are the stored format."""

import os
import stat
import zlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from runtend.protocol.events import Timestamp
from runtend.system.home import write_private
from runtend.system.process import ProcessId

FORMAT = 1
ABOUT_FILE = "about.json"
UNFINISHED_FILE = "unfinished"  # The line that has no end yet, while the job runs.
CHECKED_BYTES = 1024


class FileSpan(BaseModel):
    """The part of a file that a job wrote. It is read where it lies."""

    path: str
    inode: int  # Not its device too, whose number may change when the machine restarts.
    start: int
    end: int | None = None  # Known once the job has ended.
    checksum: int = 0  # Of the bytes before `end`. If they change, a later job has written the file anew.

    def open(self) -> BinaryIO:
        """Raise `FileNotFoundError` unless the path still leads to the same file. Opening a FIFO must not block."""
        file = open(self.path, "rb", opener=_without_waiting)  # noqa: SIM115
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_ino != self.inode:
            file.close()
            raise FileNotFoundError(self.path)
        return file

    def ended(self) -> "FileSpan":
        """Return it with its end, since a later job may append to the file or write it anew."""
        with suppress(OSError), self.open() as file:
            end = file.seek(0, os.SEEK_END)
            return self.model_copy(update={"end": end, "checksum": checksum_before(file, end)})
        return self.model_copy(update={"end": self.start, "checksum": -1})  # No later file passes for it.


class About(BaseModel):
    format: int = FORMAT
    id: str
    command: str  # Masked, like `folder`.
    folder: str = ""
    job: str | None = None  # Its host's own id for it.
    sessions: list[str] = []  # Those that may read it: its own, and the one whose subagent that is.
    encoding: str = "utf-8"
    began_at: Timestamp
    ended_at: Timestamp | None = None
    writer: ProcessId | None = None
    left_whole: bool = False  # Its last link wrote all that it had, and stopped at the end of a line.
    files: list[FileSpan] = []

    @property
    def is_live(self) -> bool:
        """Whether more may come. A link that was killed could not say that it had stopped."""
        return self.writer is not None and self.writer.is_alive()

    @property
    def is_finishing(self) -> bool:
        """Whether its job has ended, and its link is still writing the rest."""
        return self.ended_at is not None and self.is_live

    @property
    def shortfall(self) -> str | None:
        """Why the output may lack its end, other than that its job still runs."""
        if self.is_finishing:
            return "the end of its output is still being written"
        if self.ended_at is not None and not self.left_whole:
            return "its link ended before all was written, so the end of its output is missing"
        if self.ended_at is None and not self.is_live:
            return "it is no longer watched, so it may have printed more"
        return None

    def announcement_bytes(self, opening: bytes) -> int:
        """Return how long the line is with which `run` has named the watch, if a file's `opening` begins with it."""
        line, line_end, _ = opening.partition(b"\n")
        if line_end and line.startswith(b"runtend: ") and self.id.encode() in line:
            return len(line + line_end)
        return 0

    def save(self, folder: Path) -> None:
        write_private(folder / ABOUT_FILE, self.model_dump_json())


def load_about(folder: Path) -> About | None:
    try:
        return About.model_validate_json((folder / ABOUT_FILE).read_bytes())
    except (OSError, ValidationError):
        return None


def checksum_before(file: BinaryIO, end: int) -> int:
    start = file.seek(max(end - CHECKED_BYTES, 0))
    return zlib.crc32(file.read(end - start))


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
