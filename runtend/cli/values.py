"""Reads the values of the options of `run`. A bad one raises `ValueError`.

This is loaded before a job starts, so it imports nothing slow.
"""

import codecs
import os
import re
from collections.abc import Sequence
from contextlib import suppress

from runtend.protocol.limits import ID_PATTERN, MAX_FILES

_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_NEXT_SMALLER = {"d": "h", "h": "m", "m": "s"}
_NUMBER = r"\d+(?:\.\d+)?"
_PART = rf"({_NUMBER})\s*([smhd])"
_LONGEST_S = 365 * _UNITS_S["d"]


def duration(text: str) -> float:
    """Return the seconds in a duration such as `90s` or `1h30m`."""
    text = _with_last_unit(text.strip().lower())
    if re.fullmatch(rf"(?:{_PART}\s*)+", text):
        seconds: float = sum(float(number) * _UNITS_S[unit] for number, unit in re.findall(_PART, text))
        if 0 < seconds <= _LONGEST_S:
            return seconds
    raise ValueError("write a duration like 90s, 15m or 1h30m")


def _with_last_unit(text: str) -> str:
    """Give a bare number its unit: seconds, or the unit below the one before it, so that 1h30 is 90 minutes."""
    bare = re.search(rf"(?:^|(?P<before>[dhm])\s*){_NUMBER}$", text)
    if not bare:
        return text
    return text + _NEXT_SMALLER.get(bare["before"], "s")


def pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return text


def line_pattern(text: str) -> str:
    from runtend.text.patterns import BadPatternError, LinePattern  # Slow to import.

    try:
        LinePattern(text)
    except BadPatternError as error:
        raise ValueError(str(error)) from None
    return text


def encoding(name: str) -> str:
    try:
        "".encode(name)  # Unlike a lookup, this refuses codecs such as base64.
    except LookupError:
        raise ValueError(f"no text encoding is called {name!r}") from None
    return codecs.lookup(name).name


def logs(patterns: Sequence[str]) -> list[str]:
    from pathlib import Path  # Slow to import.

    if len(patterns) > MAX_FILES:
        raise ValueError(f"at most {MAX_FILES} logs can be followed")
    # Like a shell, and unlike Path.expanduser, this leaves `~name` alone when there is no such user.
    paths = [Path(os.path.expanduser(pattern)) for pattern in patterns]
    with suppress(FileNotFoundError):  # The working folder was deleted. The log is missing, and the job may still run.
        paths = [path.absolute() for path in paths]
    return [str(path) for path in paths]


def session(name: str) -> str:
    if not re.fullmatch(ID_PATTERN, name):
        raise ValueError("a session id has up to 128 letters, digits and the characters . _ : @ -")
    return name
