"""Fitting printable text to a terminal's columns, of which a Chinese character takes two and an accent none."""

import re
import unicodedata

_TAKE_NO_ROOM = ("Mn", "Me", "Cf")
# What joins or varies emoji, and flags. Terminals disagree on their width, and one wrong column garbles a live screen.
_OF_DISPUTED_WIDTH = re.compile("[\xad\u200d\u20e3\ufe0e\ufe0f\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff]")


def without_disputed(text: str) -> str:
    """Return the text as it is drawn, which is how its width is counted."""
    return _OF_DISPUTED_WIDTH.sub("", text)


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(map(_width_of_character, text))


def _width_of_character(character: str) -> int:
    if unicodedata.category(character) in _TAKE_NO_ROOM or _OF_DISPUTED_WIDTH.match(character):
        return 0
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 2
    return 1


def start_of(text: str, width: int) -> str:
    """Return as much of the text's start as fits."""
    if text.isascii():
        return text[: max(width, 0)]
    used = 0
    for index, character in enumerate(text):
        used += _width_of_character(character)
        if used > width:
            return text[:index]
    return text


def cut(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    if width < 1:
        return ""
    return f"{start_of(text, width - 1).rstrip()}…"


def fit(text: str, width: int) -> str:
    """Cut or pad the text to exactly this width."""
    text = cut(text, width)
    return text + " " * (width - width_of(text))


def wrap(line: str, width: int, indent: int) -> list[str]:
    """Break a line, at spaces where it has them, and indent all but its first part."""
    margin = " " * min(indent, width // 2)
    parts = []
    while width_of(line) > width:
        part = start_of(line, width)
        space = part.rfind(" ")
        if space > max(len(margin), len(part) // 2):
            part = part[:space]
        if len(part) <= len(margin):  # Not even one character fits.
            break
        parts.append(part)
        line = margin + line[len(part) :].lstrip()
    return [*parts, line]


def share(room: int, wanted: list[int]) -> list[int]:
    """Divide the room among columns. Those that want little get it, and the others get equal parts of the rest."""
    widths = list(wanted)
    narrowest_first = sorted(range(len(wanted)), key=wanted.__getitem__)
    for served, index in enumerate(narrowest_first):
        widths[index] = max(min(wanted[index], room // (len(wanted) - served)), 0)
        room -= widths[index]
    return widths
