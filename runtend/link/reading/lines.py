"""Turns bytes into clean, redacted lines, in bounded memory."""

import codecs
import re
from collections.abc import Callable
from itertools import chain

import webencodings

from runtend.text.display import clip, printable
from runtend.text.secrets import MASK, LineRedactor, Redactor

MAX_LINE = 2000
_HELD = 4096  # This many characters are kept of each end of an endless line.
_MARGIN = 1024  # This many are dropped beside a cut, where the rest of a secret would no longer be recognised.
_SAMPLE = 2000  # Readability is judged on about this many recent characters.
_TOO_FEW_TO_JUDGE = 20
_UNREADABLE_SHARE = 0.4
_LINE_END = re.compile(r"\r\n?|\n")
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]?|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)")
# The alternate screen, and the bracketed paste of line editors. Not the keypad mode, which .NET sets for every program.
_KEY_MODE = re.compile(r"\x1b\[\?(1049|1047|47|2004)([hl])")
_SCREEN_LINES = 200  # After more, the program that set the mode has died without resetting it.


def decoder(encoding: str) -> Callable[[bytes, bool], str]:
    """Return a function that decodes a piece, given whether it is the last."""
    if encoding == "utf-8":  # That is only the default, so a byte order mark overrules it.
        return webencodings.IncrementalDecoder(encoding).decode  # type: ignore[no-any-return]
    return codecs.getincrementaldecoder(encoding)("replace").decode


class LineReader:
    """A line ends at LF or CR. Colour codes, controls and blank lines are dropped."""

    def __init__(self, redactor: Redactor, encoding: str = "utf-8") -> None:
        self._decoder = decoder(encoding)
        self._redactor = LineRedactor(redactor)
        self._piece_redactor = redactor  # Pieces are cut before the lines above them have been seen.
        self._head = ""  # The start of the current line, once its middle has been dropped.
        self._rest = ""
        self._cut = False
        self._characters = 0.0
        self._undecodable = 0.0
        self._key_modes: dict[str, int] = {}  # Each mode that is set, and for how many more lines it counts.

    @property
    def readable(self) -> bool:
        return self._characters < _TOO_FEW_TO_JUDGE or self._undecodable < _UNREADABLE_SHARE * self._characters

    @property
    def reads_keys(self) -> bool:
        return bool(self._key_modes)

    @property
    def pending(self) -> str:
        """The last line, while it has no end."""
        return clip(self._redactor.unfinished(self._current()), MAX_LINE)

    def feed(self, data: bytes, *, last: bool = False) -> list[str]:
        return self._redact(self._split(data, last))

    def feed_each(self, pieces: list[bytes]) -> list[tuple[list[str], bool]]:
        """Return the lines that each piece completes, and whether it holds a line end.

        All the lines are redacted together, which is quicker.
        """
        split = [self._split(piece, last=False) for piece in pieces]
        redacted = iter(self._redact(list(chain.from_iterable(split))))
        results = []
        for lines in split:
            # A user's pattern may take a line end with it. Then the lines run out early.
            own = [next(redacted, MASK) for line in lines if line]
            results.append((own, bool(lines)))
        return results

    def finish(self) -> list[str]:
        return self.feed(b"", last=True) + self._redact([self._take()])

    def begin_midway(self, mark: bytes, *, mid_line: bool) -> None:
        """`mark` is the file's first few bytes, for the byte order mark that they may hold."""
        self._decode(mark, last=True)
        self._cut = mid_line

    def skip(self) -> None:
        """Note that bytes were left out here, so that what comes next begins in the middle of a line."""
        if not self._cut:
            self._head = self._rest[: max(len(self._rest) - _MARGIN, 0)]
        self._rest = ""
        self._cut = True

    def _split(self, data: bytes, last: bool) -> list[str]:
        *ended, rest = _LINE_END.split(self._decode(data, last))
        lines = []
        for line in ended:
            if self._rest or self._cut or self._key_modes or len(line) > _HELD or not line.isprintable():
                self._extend(line)
                lines.append(self._take())
            else:  # Nearly every line is of this kind, which makes the shorter way worth having.
                lines.append(line.rstrip())
        if rest:
            self._extend(rest)
        return lines

    def _decode(self, data: bytes, last: bool) -> str:
        try:
            text = self._decoder(data, last)
        except UnicodeError:  # UTF-16 without a byte order mark, which `replace` does not cover.
            text = "\ufffd" * len(data)
        fade = _SAMPLE / (_SAMPLE + len(text))
        self._characters = self._characters * fade + len(text)
        self._undecodable = self._undecodable * fade + text.count("\ufffd") + text.count("\0")
        return text

    def _extend(self, text: str) -> None:
        self._rest += text
        if "\x1b[?" in self._rest:
            self._note_key_modes()
        if not self._cut and len(self._rest) > 2 * _HELD:
            self._head = self._rest[: _HELD - _MARGIN]
            self._cut = True
        if self._cut:
            self._rest = self._rest[-_HELD:]

    def _note_key_modes(self) -> None:
        for mode, switch in _KEY_MODE.findall(self._rest):
            self._key_modes.pop(mode, None)
            if switch == "h":
                self._key_modes[mode] = _SCREEN_LINES

    def _current(self) -> str:
        if not self._cut:
            return clean(self._rest)
        head = self._piece_redactor.unfinished(clean(self._head))
        rest = self._piece_redactor.text(clean(self._rest))[_MARGIN:].rstrip()
        if head or rest:
            return f"{head} … {rest}".strip()
        return ""

    def _take(self) -> str:
        line = self._current()
        self._head = ""
        self._rest = ""
        self._cut = False
        self._key_modes = {mode: left - 1 for mode, left in self._key_modes.items() if left}
        return line

    def _redact(self, lines: list[str]) -> list[str]:
        return [clip(line, MAX_LINE) for line in self._redactor.lines([line for line in lines if line])]


def clean(line: str) -> str:
    """Return the line without escape codes, controls and trailing blanks."""
    if line.isprintable():
        return line.rstrip()
    return printable(_ESCAPE.sub("", line).replace("\ufeff", "").replace("\b", "")).rstrip()
