"""Follows a transcript as its host writes it, which costs the host's tool calls nothing."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

HISTORY_BYTES = 2 << 20


class Following:
    def __init__(self, path: Path, since: float) -> None:
        self._path = path
        self._since = since
        self._offset: int | None = None

    def rows(self) -> Iterator[tuple[dict[str, Any], str, bool]]:
        """Each new row, its text, and whether it is news and not a resumed session's past."""
        with suppress(OSError), self._path.open("rb") as file:
            self._offset = file.seek(max(file.seek(0, 2) - HISTORY_BYTES, 0) if self._offset is None else self._offset)
            while (line := file.readline()).endswith(b"\n"):
                self._offset += len(line)
                try:
                    row = json.loads(text := line.decode(errors="replace"))
                    written = datetime.fromisoformat(row["timestamp"].replace("Z", "+00:00")).timestamp()
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                    continue  # Bookkeeping, or the half of a line where reading began.
                yield row, text, written >= self._since
