"""A regular expression that a person or an agent gives us. RE2 takes linear time, so no pattern can hang a link."""

from collections.abc import Iterator
from typing import Any

from runtend.errors import UsageError
from runtend.text.display import brief

MAX_CHARS = 2000
AUTOMATON_BYTES = 32 << 20
_WHOLE_TEXT_ANCHORS = (r"\A", r"\z", "(?-m")


class BadPatternError(UsageError):
    pass


class LinePattern:
    """It matches within one line, and `^` and `$` are that line's ends."""

    def __init__(self, pattern: str) -> None:
        """Raise `BadPatternError`, in words for whoever gave the pattern, if it cannot be used."""
        self.pattern = pattern
        self._compiled = _compile(pattern)

    def matches(self, line: str) -> bool:
        return self._compiled.search(line.encode(errors="replace")) is not None

    def matching_lines(self, text: bytes) -> Iterator[tuple[int, int]]:
        """Yield where each matching line starts, and where the next one does. `text` is whole lines in UTF-8."""
        if any(anchor in self.pattern for anchor in _WHOLE_TEXT_ANCHORS):
            yield from self._line_by_line(text)
            return
        at = 0
        while at < len(text):
            found = self._compiled.search(text, at, len(text) - 1)
            if not found:
                return
            start = text.rfind(b"\n", 0, found.start()) + 1
            at = text.index(b"\n", found.start()) + 1
            yield start, at

    def _line_by_line(self, text: bytes) -> Iterator[tuple[int, int]]:
        start = 0
        for line in text.split(b"\n")[:-1]:
            end = start + len(line) + 1
            if self._compiled.search(line):
                yield start, end
            start = end


def _compile(pattern: str) -> Any:
    import re2  # The import is slow, and most commands are given no pattern.

    if not pattern:
        raise BadPatternError("the regular expression is empty")
    if len(pattern) > MAX_CHARS:
        raise BadPatternError(f"the regular expression is longer than {MAX_CHARS} characters")

    options = re2.Options()
    options.max_mem = AUTOMATON_BYTES
    options.never_nl = True
    options.never_capture = True
    options.log_errors = False
    encoded = pattern.encode(errors="replace")
    try:
        re2.compile(encoded, options)  # Alone first, so that an error quotes only what was given.
        return re2.compile(b"(?m)" + encoded, options)
    except re2.error as error:
        problem = brief(error.args[0].decode(errors="replace"), 200)
        raise BadPatternError(
            f"not a usable regular expression ({problem}); the syntax is RE2's, with no lookarounds or backreferences"
        ) from None
