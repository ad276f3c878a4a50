"""The stand-in that the monitor gets for a line that stays on the job's machine: `(withheld 482 13 handled)`.

The numbers are the same for lines that say the same. The words name the signatures that the line matched.
"""

import re
from collections.abc import Sequence

IN_WORDS = "(output that stays on the job's machine)"
_STAND_IN = re.compile(r" *\(withheld \d+[\w -]*\)$")


def stand_in(number: int, signatures: Sequence[str]) -> str:
    # In a complaint, the rules take a long number for an id and ignore it. So it is written as two short ones.
    high, low = divmod(number, 10_000)
    words = " ".join([str(high), str(low), *signatures])
    return f"(withheld {words})"


def pattern_for(signature: str) -> str:
    """Return a pattern for the stand-ins that name this signature."""
    return rf"\(withheld \d+(?: \S+)* {re.escape(signature)}(?: \S+)*\)$"


def has_stand_in(text: str) -> bool:
    return "(withheld " in text


def for_a_reader(text: str) -> str:
    """Return the line without its stand-in, whose numbers mean nothing to a person or a model."""
    if not has_stand_in(text):
        return text
    kept = _STAND_IN.sub("", text)
    if kept:
        return f"{kept} …"
    return IN_WORDS
