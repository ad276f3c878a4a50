"""Text as search sees it, so that an error is found again when its paths and numbers differ."""

import re
import zlib

from runtend.text.normalising.volatile import without_ids

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese are written without spaces.
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_LETTER_OR_DIGIT = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"[{_UNSPACED}]+|{_LETTER}{_LETTER_OR_DIGIT}*")
_FILLER = re.compile(r"an?|and|are|as|at|be|by|for|from|how|i[nst]?|o[fnr]|the|this|to|was|what|why|with")

# The next two patterns know words for errors apart from `output/errors.py`, since stored clues depend on them.
# The first is whatever reports an error, which may differ from one time to the next.
_SOURCE = re.compile(
    r"^(?:e\s+)?(?:\S+: )+?"
    r"(?=no |permission |error|\w+(?:error|exception):)"  # `/usr/bin/python: no module named torch`
)
# A line of nothing but these, such as "1 failed" or "AssertionError", could be any error.
_VAGUE = re.compile(
    r"(?:assertion)?errors?|exception|fatal|fail\w*|pass\w*|tests?|build|exit\w*|code|status|command|make|found|\w"
)

CLUE_WORDS = 4  # This many words say enough, however vague they are.
READ_CHARS = 400


def words(text: str) -> list[str]:
    """Return the words worth searching for. Chinese has no spaces, so it is cut into overlapping pairs."""
    found: list[str] = []
    for word in _WORD.findall(without_ids(text.lower())):
        if "\u3040" <= word[0] <= "\u9fff":
            found += _pairs(word)
        elif not _FILLER.fullmatch(word):
            found.append(word)
    return found


def _pairs(characters: str) -> list[str]:
    if len(characters) == 1:
        return [characters]
    return [characters[at : at + 2] for at in range(len(characters) - 1)]


def clue(error: str) -> str:
    """Return a checksum that is the same wherever this error line appears, or "" if the line says too little.

    Lessons are stored under these.
    """
    found = words(_SOURCE.sub("", error[:READ_CHARS].lower()))
    if len(found) < CLUE_WORDS and all(map(_VAGUE.fullmatch, found)):
        return ""
    return f"{zlib.crc32(' '.join(found).encode()):08x}"
