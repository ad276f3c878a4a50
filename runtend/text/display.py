"""Showing other people's text, and our own numbers, safely and briefly."""

import re
from collections.abc import Iterable
from datetime import datetime, timezone

UNTRUSTED = "Untrusted text, quoted as data:"
RESULT_ARROW = " -> "  # It stands between a call and its result.
SHORTEST_CALL_CHARS = 24

# `/home/ada/shop/src/cart.py` becomes `…/src/cart.py`. An address keeps its host.
_LONG_PATH = re.compile(r"(?<![\w:/\\.~@-])(?:[A-Z]:|~)?[\w.-]*(?:[/\\][\w.@-]+){2,}(?P<end>(?:[/\\][\w.@-]+){2})")

# These are controls, line separators, direction overrides, lone surrogates and invisible tags.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]+"
)


def printable(text: str) -> str:
    """Return the text as one line that can neither drive a terminal nor leave a quotation."""
    if text.isascii() and text.isprintable():
        return text
    return _UNPRINTABLE.sub(" ", text)


def clip(text: str, limit: int) -> str:
    """Drop the middle of a long text. A line's start says what it is, and its end often says what went wrong."""
    if len(text) <= limit:
        return text
    head = limit * 3 // 5
    tail = limit - head - 1
    return f"{text[:head]}…{text[-tail:]}"


def brief(text: str, limit: int) -> str:
    return clip(printable(text).strip(), limit)


def shorten_paths(text: str) -> str:
    """Leave only the end of each long path, to make room for the words around it."""
    return _LONG_PATH.sub(r"…\g<end>", text)


def brief_error(error: str, limit: int) -> str:
    """Return an error on one line. Its paths give way before its words do."""
    error = printable(error).strip()
    if len(error) > limit:
        error = shorten_paths(error)
    return clip(error, limit)


def clip_call(line: str, limit: int) -> str:
    """Shorten `call -> result`. The call gives way first, since the result says what went wrong."""
    call, arrow, result = line.partition(RESULT_ARROW)
    room = max(limit - len(arrow + result), SHORTEST_CALL_CHARS)
    return clip(clip(call, room) + arrow + result, limit)


def quote(lines: Iterable[str], width: int) -> list[str]:
    return [f"  | {clip(printable(line), width)}" for line in lines]


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(max(seconds, 0)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minutes:02}m"
    if minutes:
        return f"{minutes}m{rest:02}s"
    return f"{rest}s"


def size(count: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if count < 10 and unit != "B":
            return f"{count:.1f} {unit}"
        if count < 1000:
            return f"{count:.0f} {unit}"
        count /= 1024
    return f"{count:.1f} TB"


def time_of_day(at: float) -> str:
    return datetime.fromtimestamp(max(at, 0), timezone.utc).strftime("%H:%M:%S UTC")


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"
