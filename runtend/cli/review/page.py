"""Lays text out for a terminal of some width. Whatever it is given stays text."""

import time
from pathlib import Path

from runtend.cli.review.reading import EARLIEST_REAL_TIME
from runtend.protocol.events import Timestamp
from runtend.text.columns import start_of, width_of, wrap
from runtend.text.display import printable, shorten_paths

QUOTED_LINES = 3
PROJECT_CELLS = 20


class Page:
    def __init__(self, width: int) -> None:
        self.lines: list[str] = []
        self._width = width

    def blank(self) -> None:
        self.lines.append("")

    def row(self, text: str) -> None:
        """Add one line of our own, as it is spaced."""
        self.lines.append(start_of(text, self._width).rstrip())

    def paragraph(self, text: str, indent: str = "", hanging: str | None = None) -> None:
        """Add a text over as many lines as it needs. `hanging` begins each line after the first."""
        if hanging is None:
            hanging = " " * len(indent)
        for line in _wrap(text, self._width - max(len(indent), len(hanging))):
            self.lines.append(indent + line)
            indent = hanging

    def quote_error(self, text: str, indent: str) -> None:
        """Add an error. Its words are kept whole, over a few lines if need be."""
        lines = _wrap(shorten_paths(text), self._width - len(indent) - 1)
        if len(lines) > QUOTED_LINES:
            lines = [*lines[: QUOTED_LINES - 1], f"{lines[QUOTED_LINES - 1]}…"]
        self.lines += [indent + line for line in lines]

    def quote_call(self, text: str, indent: str) -> None:
        """Add a command on one line. Its start says what it is, and its end how it was filtered."""
        room = self._width - len(indent)
        text = " ".join(printable(text).split())
        if width_of(text) > room:
            text = shorten_paths(text)
        if width_of(text) > room:
            head = start_of(text, room // 2)
            text = head + _end_of(text, room - room // 2)
        self.lines.append(indent + text)

    def place(self, file: str, event: int, at: Timestamp, project: str, indent: str) -> None:
        """Say when and where something happened. A long path loses its start."""
        parts = []
        if at > EARLIEST_REAL_TIME:
            parts.append(time.strftime("%Y-%m-%d", time.localtime(at)))
        if project:
            parts.append(_end_of(printable(project), PROJECT_CELLS))
        start = indent + "".join(f"{part}  " for part in parts)
        path = printable(f"{_from_home(file)}:{event + 1}")
        self.lines.append(start + _end_of(path, self._width - width_of(start)))


def _wrap(text: str, width: int) -> list[str]:
    """Wrap between words, and break only a word that is longer than a line."""
    lines: list[str] = []
    for word in printable(text).split():
        if lines and width_of(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += wrap(word, width, indent=0)
    return lines


def _end_of(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    end = text[-width:]
    while end and width_of(end) >= width:
        end = end[1:]
    return f"…{end}"


def _from_home(file: str) -> str:
    home = Path.home()
    if Path(file).is_relative_to(home):
        return str("~" / Path(file).relative_to(home))
    return file
