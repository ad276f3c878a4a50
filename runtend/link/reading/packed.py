"""Reads a file that may be packed with gzip, bzip2, xz or zstd."""

import io
from typing import Any, BinaryIO, cast

from runtend.errors import RuntendError


class DamagedError(RuntendError):
    """The file cannot be unpacked."""


class CutShortError(DamagedError):
    """The file ends too soon. A packed file also looks so while it is being written."""


def unpacked(file: BinaryIO) -> io.BufferedReader:
    """Return a stream of what the file holds. A file that is not packed is returned as it is."""
    from xopen import xopen  # Only a job with a log pays for loading it.

    stream = cast(io.BufferedReader, xopen(file, "rb", threads=0))
    if stream is file:
        return stream
    return io.BufferedReader(_Unpacking(stream))


class _Unpacking(io.RawIOBase):
    def __init__(self, stream: io.BufferedReader) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto1(buffer)
        except EOFError:
            raise CutShortError("the packed file is cut short") from None
        except Exception as error:  # Each format's library has errors of its own.
            raise DamagedError(f"it cannot be unpacked: {error}") from None
