"""Finds an awaited line among those that a watch's sources give, once they are clean and masked."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from runtend.protocol.events import Timestamp
from runtend.text.patterns import LinePattern

RECENT_LINES = 500
UNFINISHED_FOR_S = 0.3  # `epoch 3` may be the start of `epoch 30`, so a line with no end must stand for a moment.
UNQUOTED = ""  # Stands for a line that must stay on this machine.

# The standard error of `runtend run` may go where its job's output goes, and a message quotes the job's command.
_OUR_MESSAGE = re.compile(r"^\[runtend\] .*\n(?:.*\n){0,30}?More: .*$", re.MULTILINE)
_OUR_PREFIXES = ("[runtend] ", "runtend: ")


def first_match(lines: Sequence[str], pattern: LinePattern) -> str | None:
    """Return the first line that matches and is the job's own."""
    if not any(map(pattern.matches, lines)):
        return None
    for line in _OUR_MESSAGE.sub(_OUR_PREFIXES[0], "\n".join(lines)).split("\n"):
        if pattern.matches(line) and not line.startswith(_OUR_PREFIXES):
            return line
    return None


@dataclass(frozen=True)
class _Unfinished:
    text: str
    since: Timestamp
    private: bool


class LineFinder:
    """It remembers the latest lines even with no pattern, since one may be given later and output may not be kept."""

    def __init__(self) -> None:
        self.pattern: LinePattern | None = None
        self.has_private = False  # Whether any source's lines must stay on this machine.
        self._found: str | None = None
        self._recent: deque[str] = deque(maxlen=RECENT_LINES)
        self._recent_private: deque[str] = deque(maxlen=RECENT_LINES)
        self._unfinished: dict[str, _Unfinished] = {}  # By source.

    def seek(self, pattern: LinePattern | None) -> None:
        self.pattern = pattern
        self._found = None
        self._search(self._recent, private=False)
        self._search(self._recent_private, private=True)

    def hear(self, source: str, lines: list[str], unfinished: str, now: Timestamp, *, private: bool) -> None:
        if private:
            self._recent_private.extend(lines)
        else:
            self._recent.extend(lines)
        self._search(lines, private=private)

        self._unfinished.pop(source, None)
        if unfinished:
            self._unfinished[source] = _Unfinished(unfinished, now, private)

    def found(self, now: Timestamp) -> str | None:
        """Return the line that has matched, or `UNQUOTED` in its place. Return None if none has."""
        for line in self._unfinished.values():
            if abs(now - line.since) >= UNFINISHED_FOR_S:
                # Lines have lost their last spaces, but whoever waits for a prompt may well write them.
                self._search([line.text, f"{line.text} "], private=line.private)
        return self._found

    def _search(self, lines: Sequence[str], *, private: bool) -> None:
        if not self.pattern or self._found is not None:
            return
        line = first_match(lines, self.pattern)
        if line is not None and private:
            self._found = UNQUOTED
        elif line is not None:
            self._found = line
