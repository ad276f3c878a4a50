"""The forms of a filter that read their standard input to its end, in GNU's version and in BSD's."""

import re
from collections.abc import Sequence

WRAPPED = ("tail", "grep")

_COUNT = r"[1-9]\d{0,8}"
_SILENT_UNTIL_THE_END = re.compile(rf"tail(?: -{_COUNT}| -[nc] ?{_COUNT}| --lines={_COUNT})?|wc(?: -[clw]+)*")
# Not -q, -l, -m or -I, which leave early, nor -P, which gives up on a hard line.
_GREP_OPTION = re.compile(r"-[EFacinovwx]+|-[ABC]\d{1,4}|--line-buffered|--colou?r=(?:never|always|auto)")


def is_silent_until_the_end(words: Sequence[str]) -> bool:
    """Return whether it prints nothing before its input ends, so that nothing after it can make it leave early."""
    if any(len(word.split()) != 1 for word in words):
        return False
    return bool(_SILENT_UNTIL_THE_END.fullmatch(" ".join(words)))


def is_grep_of_everything(words: Sequence[str]) -> bool:
    """Return whether it is a grep that reads on for as long as its own output is read."""
    if words[0] != "grep":
        return False

    # Options must come first, as not every grep takes them later.
    rest = list(words[1:])
    patterns = []
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        if option == "-e" and rest:
            patterns.append(rest.pop(0))
        elif option in ("-A", "-B", "-C") and rest and rest[0].isdecimal():
            rest.pop(0)
        elif not _GREP_OPTION.fullmatch(option):
            return False
    if rest and not patterns:
        patterns.append(rest.pop(0))

    if rest or not patterns:
        return False
    # With `-v ''`, GNU grep knows the answer without reading.
    return all(pattern and "\n" not in pattern for pattern in patterns)
