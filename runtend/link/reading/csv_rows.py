"""Turns the rows of a CSV of metrics into `name=value` text, which needs no header to be understood."""

import csv

from runtend.compat import possessive_re as re
from runtend.detect.jobs.observations.names import role_of
from runtend.link.reading.lines import MAX_LINE
from runtend.text.display import clip

DELIMITERS = ",;\t"

_NAME = re.compile(r"[^\W\d][\w/.@()\[\]%-]*+(?: [\w/.@()\[\]%-]++){0,3}|Unnamed: \d+|")
_NAMES = re.compile(r"""(?:[,;\t" ]*+[^\W\d][^,;\t]{0,80}+)++[,;\t]*+""")
_NOT_IN_NAME = re.compile(r"[^\w/.@-]+")
_NUMBER = re.compile(r"(?i)[-+]?(?:\.?\d[\d.,]*+(?:e[-+]?\d++)?|nan|inf(?:inity)?)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")


class CsvRows:
    """It is given one source's lines in order. It changes only the rows under a header that names a metric."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._delimiter = ""
        self._decimal_comma = False

    def read(self, line: str) -> str:
        row = self._row(line)
        if row:
            return row
        # This runs on every line of every job, so the cheap tests come first.
        has_delimiter = "," in line or ";" in line or "\t" in line
        if has_delimiter and "=" not in line and _NAMES.fullmatch(line):
            self._note_header(line)
        return line

    def unfinished(self, line: str) -> str:
        """Like `read`, but the line is never taken for a header."""
        return self._row(line) or line

    def _note_header(self, line: str) -> None:
        delimiter = max(DELIMITERS, key=line.count)
        cells = _cells(line, delimiter)
        if len(cells) > 1 and all(map(_NAME.fullmatch, cells)) and any(map(role_of, cells)):
            self._names = [_NOT_IN_NAME.sub("_", cell).strip("_") for cell in cells]
            self._delimiter = delimiter
            self._decimal_comma = delimiter == ";"

    def _row(self, line: str) -> str | None:
        if not self._names or self._delimiter not in line:
            return None
        cells = _cells(line, self._delimiter)
        if not self._fits_the_header(cells):
            return None

        filled = [(name, cell) for name, cell in zip(self._names, cells, strict=False) if cell]
        numeric = [name for name, cell in filled if _NUMBER.fullmatch(cell)]
        is_mostly_numbers = len(numeric) > len(filled) / 2
        if not is_mostly_numbers and not _has_a_metric_and_more(numeric):
            return None
        return clip(" ".join(self._pair(name, cell) for name, cell in filled), MAX_LINE)

    def _fits_the_header(self, cells: list[str]) -> bool:
        width = len(self._names)
        if any(cells[width:]):
            return False
        # A line has lost its trailing white space by now, and with it any last empty cells between tabs.
        return len(cells) >= width or self._delimiter == "\t"

    def _pair(self, name: str, cell: str) -> str:
        if name:
            return f"{name}={self._value(cell)}"
        return self._value(cell)

    def _value(self, cell: str) -> str:
        if not _NUMBER.fullmatch(cell):
            return f'"{cell}"'  # Without quotes, its last word could be taken for a part of the next name.
        if "," not in cell:
            return cell
        # The comma in 1,234 may mark thousands or decimals, so it goes by what the table's other numbers have shown.
        if not _THOUSANDS.fullmatch(cell):
            self._decimal_comma = True
        if self._decimal_comma and cell.count(",") == 1 and cell.rfind(".") < cell.find(","):
            return cell.replace(".", "").replace(",", ".")
        return cell


def _has_a_metric_and_more(names: list[str]) -> bool:
    return len(names) > 1 and any(map(role_of, names))


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
