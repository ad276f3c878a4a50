"""A place in a log file, which notices when the file has been written anew."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

MARK_BYTES = 64

Identity = tuple[int, int]  # A file's device and inode.


@dataclass
class Cursor:
    """How far a file has been read. It is stored with an agent's watches."""

    identity: Identity
    offset: int = 0
    mark: bytes = b""  # The bytes just before the offset. If they change, the file was rewritten.


def identity_of(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def cursor_at_end(path: Path) -> Cursor:
    with path.open("rb") as file:
        size = size_of(file)
        return Cursor(identity_of(os.fstat(file.fileno())), size, mark_before(file, size))


def mark_before(file: BinaryIO, offset: int) -> bytes:
    start = file.seek(max(offset - MARK_BYTES, 0))
    return file.read(offset - start)


def size_of(file: BinaryIO) -> int:
    return file.seek(0, os.SEEK_END)


def continues(file: BinaryIO, cursor: Cursor) -> bool:
    """Return whether the file still holds what was read of it."""
    if size_of(file) < cursor.offset:
        return False
    file.seek(cursor.offset - len(cursor.mark))
    return file.read(len(cursor.mark)) == cursor.mark
