"""Makes up text that a regular expression matches."""

import random
import re
import string
from re import _constants as codes
from re import _parser as parser

_PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " "
_CATEGORIES = {
    codes.CATEGORY_DIGIT: string.digits,
    codes.CATEGORY_WORD: string.ascii_letters + string.digits + "_",
    codes.CATEGORY_SPACE: " ",
    codes.CATEGORY_NOT_SPACE: _PRINTABLE.strip(),
}
_EXTRA_REPEATS = 12  # Beyond the least that a repeat allows.


def in_python(pattern: str) -> str:
    """Translate a pattern of Go or Rust, which have POSIX classes and `\\z`, and allow a flag in the middle."""
    pattern = pattern.replace("[:alnum:]", "A-Za-z0-9").replace(r"\z", r"\Z")
    if "(?i)" in pattern:
        return "(?i)" + pattern.replace("(?i)", "")
    return pattern


def sample(pattern: str, chance: random.Random) -> str:
    parsed = parser.parse(pattern)
    return _sequence(parsed, chance, bool(parsed.state.flags & re.IGNORECASE))


def _sequence(items, chance: random.Random, any_case: bool) -> str:
    return "".join(_item(code, argument, chance, any_case) for code, argument in items)


def _item(code, argument, chance: random.Random, any_case: bool) -> str:
    if code is codes.LITERAL:
        return chr(argument)
    if code is codes.NOT_LITERAL:
        return chance.choice(_PRINTABLE.replace(chr(argument), ""))
    if code is codes.ANY:
        return " "
    if code is codes.IN:
        return chance.choice(_members(argument, any_case))
    if code is codes.BRANCH:
        return _sequence(chance.choice(argument[1]), chance, any_case)
    if code is codes.SUBPATTERN:
        _, added, removed, items = argument
        inner_case = (any_case or bool(added & re.IGNORECASE)) and not removed & re.IGNORECASE
        return _sequence(items, chance, inner_case)
    if code in (codes.MAX_REPEAT, codes.MIN_REPEAT):
        least, most, items = argument
        count = chance.randint(least, min(most, least + _EXTRA_REPEATS))
        return "".join(_sequence(items, chance, any_case) for _ in range(count))
    return ""  # An anchor.


def _members(items, any_case: bool) -> list[str]:
    members = set()
    for code, argument in items:
        if code is codes.LITERAL:
            members.add(chr(argument))
        elif code is codes.RANGE:
            members.update(map(chr, range(argument[0], argument[1] + 1)))
        elif code is codes.CATEGORY:
            members.update(_CATEGORIES.get(argument, "-"))
    is_hexadecimal = members <= set(string.hexdigits + "-")  # No provider mixes the cases there.
    if any_case and not is_hexadecimal:
        members |= {member.swapcase() for member in members}
    if items[0][0] is codes.NEGATE:
        return sorted(set(_PRINTABLE) - members)
    return sorted(members & set(_PRINTABLE)) or sorted(members)
