"""Text as search sees it, so that an error is found again when its paths and numbers differ."""

import re
import zlib

_FOLDERS = re.compile(r"(?<![^\s'\"(=])[^\s'\"(=]*[/\\]")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+|[^\W\d_\u3040-\u30ff\u3400-\u9fff][^\W_\u3040-\u30ff\u3400-\u9fff]*")
_ID = re.compile(r"\b(?=[a-f]*\d)[\da-f]{6,}\b|(?<=[a-z_])\d{3,}")
_SOURCE = re.compile(r"^(?:e\s+)?(?:\S+: )+?(?=no |permission |error|\w+(?:error|exception):)")
_FILLER = re.compile(r"an?|and|are|as|at|be|by|for|from|how|i[nst]?|o[fnr]|the|this|to|was|what|why|with")

# A line of nothing but these, such as "1 failed" or "AssertionError", could be any error.
_ANY_ERRORS = re.compile(
    r"(?:assertion)?errors?|exception|fatal|fail\w*|pass\w*|tests?|build|exit\w*|code|status|command|make|found|\w"
)

CLUE_WORDS = 4  # So many say enough, whichever they are.


def words(text: str) -> list[str]:
    """Chinese has no spaces, so it is cut into overlapping pairs of characters."""
    found: list[str] = []
    for word in _WORD.findall(_ID.sub(" ", _FOLDERS.sub("", text.lower()))):
        if word[0] < "\u3040" or word[0] > "\u9fff":
            found += [word] * (not _FILLER.fullmatch(word))
        else:
            found += [word[at : at + 2] for at in range(max(len(word) - 1, 1))]
    return found


def clue(error: str) -> str:
    """The same wherever and whenever this error line appears. Empty if it says too little."""
    found = words(_SOURCE.sub("", error[:400].lower()))
    telling = len(found) >= CLUE_WORDS or not all(map(_ANY_ERRORS.fullmatch, found))
    if telling:
        return f"{zlib.crc32(' '.join(found).encode()):08x}"
    return ""
