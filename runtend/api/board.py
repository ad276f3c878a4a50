"""One reading of a large team's rows, shared by every open overview. Reading them anew for each would starve ingest."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from runtend.core.events import Timestamp

ROWS_PER_S_KEPT = 200  # Rounded down, so a small team's rows are always fresh.

Row = TypeVar("Row")


class Board(Generic[Row]):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: list[Row] = []
        self._read_at = 0.0

    def rows(self, read: Callable[[], list[Row]], now: Timestamp) -> list[Row]:
        with self._lock:
            # `now` may be a little before the reading that this caller has just waited for.
            if abs(now - self._read_at) >= len(self._rows) // ROWS_PER_S_KEPT:
                self._rows, self._read_at = read(), now
            return self._rows
