"""The folder in which the tap leaves one call's output.

A sandboxed command can write there too, so no link in it is followed, and only plain files of its own are read.
"""

import os
import stat
import time
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from pydantic import ValidationError

from runtend.link.filtered.layout import CUT, TICKET, WHOLE
from runtend.protocol.events import Timestamp
from runtend.protocol.model import Model

MAX_COPIES = 12
MAX_TICKET_BYTES = 1 << 20


class Ticket(Model):
    """`hosts/tap/handover.py` writes it before the command starts."""

    command: str
    folder: str
    call: str  # It is empty where the host does not tell a command which call it is.
    began_at: Timestamp


class Copy(NamedTuple):
    file: BinaryIO  # It has lost its name.
    is_cut: bool


class Slot:
    def __init__(self, name: str, folder: int) -> None:
        self.ticket: Ticket | None = None
        self.copies: list[Copy] = []  # In the order of their pipelines.
        self.changed_at = time.time()
        self._name = name
        self._folder = folder

    def collect(self) -> None:
        """Take what is new out of the folder, so that it goes with this process at the latest."""
        with suppress(OSError):
            names = _names_in(self._folder)
            if TICKET in names and not self.ticket:
                self._read_ticket()
            for name in sorted((name for name in names if name.startswith((WHOLE, CUT))), key=self._written_at):
                self._take_copy(name)

    def remove_folder(self) -> None:
        with suppress(OSError):
            for name in _names_in(self._folder):
                os.unlink(name, dir_fd=self._folder)
            os.rmdir(f"../{self._name}", dir_fd=self._folder)

    def close(self) -> None:
        for copy in self.copies:
            copy.file.close()
        self.remove_folder()
        os.close(self._folder)

    def _read_ticket(self) -> None:
        with self._take(TICKET) as file, suppress(ValidationError):
            self.ticket = Ticket.model_validate_json(file.read(MAX_TICKET_BYTES))

    def _take_copy(self, name: str) -> None:
        self.copies.append(Copy(self._take(name), is_cut=name.startswith(CUT)))
        self.changed_at = time.time()
        if len(self.copies) > MAX_COPIES:
            self.copies.pop(0).file.close()

    def _take(self, name: str) -> BinaryIO:
        try:
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self._folder)
        finally:
            os.unlink(name, dir_fd=self._folder)
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_nlink:
            os.close(descriptor)
            raise OSError(f"{name} is no copy of the tap's")
        return os.fdopen(descriptor, "rb")

    def _written_at(self, name: str) -> int:
        return os.lstat(name, dir_fd=self._folder).st_mtime_ns


def _names_in(folder: int) -> list[str]:
    return os.listdir(folder)
