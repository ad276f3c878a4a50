"""The recent output of a watch, with repeats folded, in bounded space."""

from dataclasses import dataclass, field

from runtend.detect.jobs.observations.line import Line
from runtend.text.display import clip
from runtend.text.output.stand_ins import IN_WORDS, for_a_reader

KEPT_ROWS = 80
KEPT_LINES = 20
KEPT_ERRORS = 3
KEPT_WIDTH = 400
FOLD_WITHIN = 8  # A line can join any of this many last rows, so that a cycle of several lines folds too.


@dataclass(slots=True)
class Row:
    """A line, or a run of lines that are of one kind."""

    source: str
    first: str
    shape: int = 0
    count: int = 1
    last: str = ""
    alarming: bool = False
    ours: bool = False  # It is a remark of the monitor's, such as a gap, and not the job's output.


@dataclass
class Tail:
    rows: list[Row] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    first_errors: list[str] = field(default_factory=list)

    def add(self, line: Line, text: str) -> None:
        text = clip(for_a_reader(text), KEPT_WIDTH)
        alarming = line.matches.alarming
        self._keep_line(text)
        if alarming and len(self.first_errors) < KEPT_ERRORS and text not in self.first_errors:
            self.first_errors.append(text)

        for row in reversed(self.rows[-FOLD_WITHIN:]):
            if row.ours:
                break
            if row.shape == line.kind.id and row.source == line.source and row.alarming == alarming:
                row.count += 1
                row.last = text
                return
        self._append(Row(line.source, text, line.kind.id, alarming=alarming))

    def remark(self, source: str, text: str) -> None:
        self._append(Row(source, text, ours=True))

    def _keep_line(self, text: str) -> None:
        if text == IN_WORDS and self.lines and self.lines[-1] == IN_WORDS:
            return  # One such line stands for any number that were withheld.
        self.lines.append(text)
        if len(self.lines) > KEPT_LINES:
            del self.lines[0]

    def _append(self, row: Row) -> None:
        self.rows.append(row)
        if len(self.rows) > KEPT_ROWS:
            del self.rows[0]
