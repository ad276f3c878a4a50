"""Which lines of which files a call reads."""

import re
from itertools import zip_longest
from typing import NamedTuple

from runtend.text.calls.arguments import PATH, RANGE
from runtend.text.commands.effects import PRINTS_FILES, does, plain_words
from runtend.text.shell import SimpleCommand, skip_options

LAST_LINE = 10**9
DEFAULT_LIMIT = 2000  # A reading tool returns this many lines if it is given no limit.

_NUMBER = re.compile(r"\d{1,9}")
_ONLY_NUMBERS = re.compile(r"\W*\d[\W\d]*")
_SPAN = re.compile(
    r"(?:sed -n (?P<first>\d{1,9}),|head -(?:n ?)?)(?P<last>\d{1,9})"  # `sed -n 10,80p` or `head -n 80`
)


class Passage(NamedTuple):
    path: str
    first: int = 1
    last: int = LAST_LINE


def read_by_tool(path: str, given: dict[str, str]) -> tuple[Passage, ...]:
    """Return the passage that a reading tool is asked for, or none if some other number, such as a page, says which."""
    for name, value in given.items():
        if name not in (*PATH, *RANGE, "limit") and _ONLY_NUMBERS.fullmatch(value):
            return ()

    bounds = _numbers(given, RANGE) or [1]
    first = bounds[0]
    if len(bounds) > 1:
        last = max(bounds)
    else:
        limit = min(_numbers(given, ("limit",)), default=DEFAULT_LIMIT)
        last = first + limit - 1
    return (Passage(path, first, last),)


def _numbers(given: dict[str, str], names: tuple[str, ...]) -> list[int]:
    values = " ".join(given.get(name, "") for name in names)
    return [int(number) for number in _NUMBER.findall(values)]


def read_by_commands(commands: tuple[SimpleCommand, ...]) -> tuple[Passage, ...]:
    """Return what `cat a b`, `head -80 a` or `nl a | sed -n 1,80p` prints. Other filters leave that unknown."""
    found: list[Passage] = []
    for command, following in zip_longest(commands, commands[1:]):
        if does(command, PRINTS_FILES) and not command.reads_pipe:
            found += _printed(command, following)
    return tuple(found)


def _printed(command: SimpleCommand, following: SimpleCommand | None) -> list[Passage]:
    """Return the passages that the command prints. If it writes to a pipe, the next command chooses the lines."""
    if command.writes_pipe:
        span = _SPAN.match(plain_words(following or command))
        options_with_value = []
    else:
        span = _SPAN.match(plain_words(command))
        options_with_value = ["-n"]  # In both `head` and `sed`, the span follows this.

    if span:
        paths = skip_options(command.arguments, options_with_value)
        first = int(span["first"] or 1)
        last = int(span["last"])
        return [Passage(path.removeprefix("./"), first, last) for path in paths]
    if command.program in ("cat", "nl", "bat") and not command.writes_pipe:
        return [Passage(path.removeprefix("./")) for path in skip_options(command.arguments)]
    return []
