"""Follows a transcript as its host writes it, which costs the host's tool calls nothing."""

import json
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from runtend.hosts.transcripts.reader import Row
from runtend.protocol.events import Timestamp

log = logging.getLogger(__name__)

HISTORY_BYTES = 2 * 1024 * 1024


@dataclass(frozen=True)
class FollowedRow:
    row: Row
    text: str
    is_news: bool  # It is False for the past of a resumed session.


class Following:
    def __init__(self, path: Path, since: Timestamp) -> None:
        self._path = path
        self._since = since
        self._offset: int | None = None

    def rows(self) -> Iterator[FollowedRow]:
        """Yield each whole row that has been written since the last call."""
        try:
            with self._path.open("rb") as file:
                yield from self._read_on(file)
        except FileNotFoundError:  # A host makes the file only when it has a first row to write.
            return
        except OSError:
            log.warning("a transcript cannot be read", exc_info=True)

    def _read_on(self, file: BinaryIO) -> Iterator[FollowedRow]:
        if self._offset is None:
            size = file.seek(0, os.SEEK_END)
            self._offset = max(size - HISTORY_BYTES, 0)
        file.seek(self._offset)

        for line in file:
            if not line.endswith(b"\n"):  # The host is still writing it.
                return
            self._offset += len(line)
            text = line.decode(errors="replace")
            try:
                row = json.loads(text)
                written_at = datetime.fromisoformat(row["timestamp"].replace("Z", "+00:00")).timestamp()
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                continue  # It is the host's bookkeeping, or the half of a line at which reading began.
            yield FollowedRow(row, text, is_news=written_at >= self._since)
