"""Turns a source's raw bytes into whole lines that are fit to keep or show: masked, in UTF-8, with no escape codes.

A watch's `LineReader` shortens lines and drops blank ones, as suits the rules. This leaves the text as it was printed.
"""

import re
from contextlib import suppress

from runtend.link.reading.lines import clean, decoder
from runtend.text.secrets import LineRedactor, Redactor

BINARY = "[binary data]"
LONGEST_LINE = 1 << 20
_MARGIN = 1024  # This many characters are dropped beside a cut, where the rest of a secret would not be recognised.
_UNIT = 4  # A gap is made a multiple of this, so that UTF-16 and UTF-32 stay aligned.
_BINARY_SHARE = 0.1
_SHORTEST_TEXT = 12  # Amid binary data, a shorter line is text only by chance.
_PLAIN = bytes([ord("\t"), ord("\n"), *range(ord(" "), ord("~") + 1)])
_TO_THE_FIRST_COLUMN = re.compile(r"(?:\x1b\[[012]?K)?\x1b\[[01]?G(?:\x1b\[[012]?K)?")  # Node's way to write a CR.
_RETURNS_AT_A_LINE_START = re.compile(r"\n\r+")
_RETURNS = re.compile(r"\r+\n?")
_NOT_TEXT = re.compile("[\ufffd\x00-\x06\x0e-\x1a]")


class Masker:
    """It is given one source's bytes in order, in pieces that may end anywhere."""

    def __init__(self, redactor: Redactor, encoding: str = "utf-8") -> None:
        self._redactor = redactor
        self._lines = LineRedactor(redactor)
        self._decode = decoder(encoding)
        self._unended = ""
        self._skips_to_line_end = False
        self._misaligned = 0
        self._after_return = False  # A CR has ended the last line, so an LF that comes next ends no other.
        self._was_binary = False

    @property
    def is_mid_line(self) -> bool:
        return bool(self._unended) or self._skips_to_line_end

    def feed(self, data: bytes) -> bytes:
        """Return the lines that these bytes complete."""
        dropped = min(self._misaligned, len(data))
        self._misaligned -= dropped
        text = self._with_plain_line_ends(self._decoded(data[dropped:]))
        if self._skips_to_line_end:
            _, line_end, text = text.partition("\n")
            self._skips_to_line_end = not line_end

        text = self._unended + text
        end = text.rfind("\n") + 1
        self._unended = text[end:]
        masked = self._masked(text[:end])
        if len(self._unended) > LONGEST_LINE:
            masked += self._cut_endless_line()
        return masked

    def finish(self) -> bytes:
        """Return the last line, if it has no end."""
        line = self._unended
        self._unended = ""
        if not line:
            return b""
        return self._masked(f"{line}\n")

    def unfinished(self) -> str:
        """Return the line that is still being written, less a last word that may be the start of a secret."""
        if _NOT_TEXT.search(self._unended):
            return ""
        return self._lines.unfinished(clean(self._unended))

    def begin_midway(self, mark: bytes, *, mid_line: bool) -> None:
        """`mark` is a file's first few bytes, for the byte order mark that they may hold."""
        with suppress(UnicodeError):
            self._decode(mark, True)
        self._skips_to_line_end = mid_line

    def skip(self, count: int) -> None:
        """Note that bytes are missing. The lines that the gap cuts go too, since half a secret is not recognised."""
        self._unended = ""
        self._skips_to_line_end = True
        self._misaligned = -count % _UNIT

    def _decoded(self, data: bytes) -> str:
        try:
            return self._decode(data, False)
        except UnicodeError:  # UTF-16 without a byte order mark.
            return "\ufffd" * len(data)

    def _with_plain_line_ends(self, text: str) -> str:
        """End each frame of a progress bar as a line, since one that was drawn over may hold the fault."""
        if "\x1b" in text:
            text = _TO_THE_FIRST_COLUMN.sub("\r", text)
        if self._after_return and text:
            self._after_return = False
            rest = text.lstrip("\r")
            if not rest:
                self._after_return = True
            text = rest.removeprefix("\n")
        if "\r" not in text:
            return text

        at_line_start = not self.is_mid_line
        if text.endswith("\r"):
            before = text.rstrip("\r")
            self._after_return = not before.endswith("\n") and bool(before or not at_line_start)
        if at_line_start:
            text = text.lstrip("\r")
        text = _RETURNS_AT_A_LINE_START.sub("\n", text.replace("\r\n", "\n"))
        return _RETURNS.sub("\n", text)

    def _cut_endless_line(self) -> bytes:
        start = self._lines.unfinished(clean(self._unended[:LONGEST_LINE]))[:-_MARGIN]
        is_binary = _is_binary(self._unended)
        self._unended = ""
        self._skips_to_line_end = True
        if is_binary:
            return _joined(self._in_place_of_binary(["\0"]))
        return _joined([f"{start} …"])

    def _masked(self, text: str) -> bytes:
        if not text:
            return b""
        data = text.encode(errors="replace")
        if is_plain(data) and self._lines.leaves_alone(text, data):  # Nearly all of a flood takes this way.
            self._was_binary = False
            return data

        lines = text.split("\n")[:-1]
        if _is_binary(text):
            lines = self._in_place_of_binary(lines)
        else:
            self._was_binary = False
        lines = [clean(line) for line in lines]
        return _joined(self._redacted(lines))

    def _redacted(self, lines: list[str]) -> list[str]:
        """A blank line would end a private key's block, so the redactor is not shown any."""
        filled = [line for line in lines if line]
        redacted = self._lines.lines(filled)
        if len(filled) == len(lines) or len(redacted) != len(filled):  # A user's pattern may take a line end with it.
            return redacted
        in_order = iter(redacted)
        return [line and next(in_order) for line in lines]

    def _in_place_of_binary(self, lines: list[str]) -> list[str]:
        kept = []
        for line in lines:
            is_text = not _NOT_TEXT.search(line) and (len(line) >= _SHORTEST_TEXT or not self._was_binary)
            if is_text:
                kept.append(line)
            elif not self._was_binary:
                kept.append(BINARY)
            self._was_binary = not is_text
        return kept


def is_plain(data: bytes) -> bool:
    """Return whether cleaning would change nothing."""
    if data.translate(None, _PLAIN):
        return False
    if b"\t" in data and b"\t\n" in data:  # One byte is found far sooner than two.
        return False
    return data.rfind(b" \n") < 0  # Blanks are so common that this is twice as fast as `in`.


def _is_binary(text: str) -> bool:
    return text.count("\ufffd") + text.count("\0") > _BINARY_SHARE * len(text)


def _joined(lines: list[str]) -> bytes:
    if not lines:
        return b""
    return ("\n".join(lines) + "\n").encode(errors="replace")
