"""Kept text on disk: a row of small zstd files, each named after the number of its first line.

`1200.zst` begins with line 1200. `1200+4096.zst` does too, after 4096 bytes that were never kept (`+0` if nobody knows
how many). Lines whose numbers no file has were kept once, and gave way to newer ones.
"""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LEVEL = 1
_NAME = re.compile(r"(\d+)(?:\+(\d+))?\.zst")


@dataclass(frozen=True)
class Segment:
    folder: Path
    first_line: int
    lost_before: int | None = None

    @property
    def path(self) -> Path:
        if self.lost_before is None:
            return self.folder / f"{self.first_line}.zst"
        return self.folder / f"{self.first_line}+{self.lost_before}.zst"


def segments_in(folder: Path) -> list[Segment]:
    """Return them in order. One that only notes a loss comes before another of the same number."""
    found = []
    with suppress(FileNotFoundError):
        for path in folder.iterdir():
            name = _NAME.fullmatch(path.name)
            if name and name[2]:
                found.append(Segment(folder, int(name[1]), int(name[2])))
            elif name:
                found.append(Segment(folder, int(name[1])))
    return sorted(found, key=lambda segment: (segment.first_line, segment.lost_before is None))


class SegmentWriter:
    """Each write can be read at once, and stays readable if the link is killed."""

    def __init__(self, segment: Segment) -> None:
        self.segment = segment
        self.text_bytes = 0
        self.stored_bytes = 0
        self._compressor = zstd.ZstdCompressor(LEVEL)
        self._file = open(segment.path, "wb", opener=_private)  # noqa: SIM115

    def write(self, text: bytes) -> None:
        self.text_bytes += len(text)
        self.stored_bytes += self._file.write(self._compressor.compress(text, self._compressor.FLUSH_BLOCK))
        self._file.flush()

    def close(self) -> None:
        with suppress(OSError), self._file:  # On a full disk it stays as a killed link would leave it.
            self._file.write(self._compressor.flush())


class SegmentReader:
    """Reads a segment that may still be growing."""

    def __init__(self, segment: Segment) -> None:
        self.segment = segment
        self._decompressor = zstd.ZstdDecompressor()
        self._offset = 0
        self._unended = b""

    def read(self) -> bytes:
        """Return the whole lines that are new. A file that has gone or is damaged has none."""
        try:
            with self.segment.path.open("rb") as file:
                file.seek(self._offset)
                stored = file.read()
            self._offset += len(stored)
            text = self._unended + self._decompressor.decompress(stored)
        except (FileNotFoundError, EOFError, zstd.ZstdError):
            return b""
        end = text.rfind(b"\n") + 1
        self._unended = text[end:]
        return text[:end]


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
