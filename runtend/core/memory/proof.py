"""What proves that an error was fixed: the same check, run to its end, with success."""

import re

from runtend.core.text import brief

ALIKE = 0.6

_TOKEN = re.compile(r"[\w./-]+")
_NOT_THE_CHECK = re.compile(r"^cd \S+ && |\s*2>&1|\s*\|\s*(?:tail|head|tee)\b.*$")
# What the hosts answer for a command that has not ended.
_GOES_ON = re.compile(r"(?i)\b(?:running in|moved to) (?:the )?background|still running|running with session id")


def check_of(command: str) -> str:
    """A command that prepares and then checks is known by its last line."""
    return brief(_NOT_THE_CHECK.sub("", command.strip().rpartition("\n")[2]), 300)


def is_same_check(failed: str, now: str) -> bool:
    """It may be reworded, but a different check proves nothing."""
    before = set(_TOKEN.findall(failed))
    after = set(_TOKEN.findall(now))
    return bool(before) and (before <= after or len(before & after) >= ALIKE * len(before | after))


def says_it_goes_on(output: str) -> bool:
    return bool(_GOES_ON.search(output))
