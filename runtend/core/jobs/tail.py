"""The recent output of a watch, in bounded space."""

from dataclasses import dataclass, field

from runtend.core.text import clip

KEPT_ROWS = 80
KEPT_WIDTH = 400


@dataclass
class Row:
    source: str
    text: str
    ours: bool = False  # A remark of the monitor's, such as a gap, and not the job's output.


@dataclass
class Tail:
    rows: list[Row] = field(default_factory=list)

    def add(self, source: str, line: str) -> None:
        self._append(Row(source, clip(line, KEPT_WIDTH)))

    def remark(self, source: str, text: str) -> None:
        self._append(Row(source, text, ours=True))

    def last_lines(self, count: int) -> list[str]:
        return [row.text for row in self.rows if not row.ours][-count:]

    def _append(self, row: Row) -> None:
        self.rows.append(row)
        del self.rows[:-KEPT_ROWS]
