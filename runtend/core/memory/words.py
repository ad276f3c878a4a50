"""Text as search sees it, so that an error is found again when its paths and numbers differ."""

import re
import zlib

_FOLDERS = re.compile(r"(?<![^\s'\"(=])[^\s'\"(=]*[/\\]")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+|[^\W\d_\u3040-\u30ff\u3400-\u9fff][^\W_\u3040-\u30ff\u3400-\u9fff]*")
_ID = re.compile(r"\b(?=[a-f]*\d)[\da-f]{6,}\b|(?<=[a-z_])\d{3,}")
_SOURCE = re.compile(r"^(?:e\s+)?(?:\S+: )+?(?=no |permission |error|\w+(?:error|exception):)")
_FILLER = re.compile(r"an?|and|are|as|at|be|by|for|from|how|i[nst]?|o[fnr]|the|this|to|was|what|why|with")

CLUE_WORDS = 4  # Fewer, as in "1 failed", could be any error.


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
    return f"{zlib.crc32(' '.join(found).encode()):08x}" if len(found) >= CLUE_WORDS else ""
