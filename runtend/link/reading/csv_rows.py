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
    """One source's lines, in order. Those that are no row under a header that names a metric stay as they are."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._delimiter = ""
        self._decimal_comma = False

    def read(self, line: str) -> str:
        return self._row(line) or self._note_header(line)

    def unfinished(self, line: str) -> str:
        return self._row(line) or line

    def _note_header(self, line: str) -> str:
        # This runs on every line of every job, so the cheap tests come first.
        if ("," in line or ";" in line or "\t" in line) and "=" not in line and _NAMES.fullmatch(line):
            delimiter = max(DELIMITERS, key=line.count)
            cells = _cells(line, delimiter)
            if len(cells) > 1 and all(map(_NAME.fullmatch, cells)) and any(map(role_of, cells)):
                self._names = [_NOT_IN_NAME.sub("_", cell).strip("_") for cell in cells]
                self._delimiter = delimiter
                self._decimal_comma = delimiter == ";"
        return line

    def _row(self, line: str) -> str | None:
        if not self._names or self._delimiter not in line:
            return None
        cells = _cells(line, self._delimiter)
        width = len(self._names)
        # A line has lost its trailing white space by now, and with it any last empty cells between tabs.
        if any(cells[width:]) or (len(cells) < width and self._delimiter != "\t"):
            return None
        filled = [(name, cell) for name, cell in zip(self._names, cells, strict=False) if cell]
        numbers = [name for name, cell in filled if _NUMBER.fullmatch(cell)]
        if 2 * len(numbers) <= len(filled) and not (len(numbers) > 1 and any(map(role_of, numbers))):
            return None
        pairs = (f"{name}={self._value(cell)}" if name else self._value(cell) for name, cell in filled)
        return clip(" ".join(pairs), MAX_LINE)

    def _value(self, cell: str) -> str:
        if not _NUMBER.fullmatch(cell):
            return f'"{cell}"'  # Or its last word could be taken for a part of the next name.
        if "," not in cell:
            return cell
        # 1,234 could be either. It goes by what the table's other numbers have shown.
        self._decimal_comma |= not _THOUSANDS.fullmatch(cell)
        if self._decimal_comma and cell.count(",") == 1 and cell.rfind(".") < cell.find(","):
            return cell.replace(".", "").replace(",", ".")
        return cell


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
