"""What the monitor gets in place of a line that stays on the job's machine: `(withheld 48213 handled)`.

The number is the same for lines that say the same. The words are the names of the signatures that the line matched.
"""

import re
from collections.abc import Sequence

IN_WORDS = "(output that stays on the job's machine)"
_STAND_IN = re.compile(r" *\(withheld \d+[\w -]*\)$")


def stand_in(number: int, signatures: Sequence[str]) -> str:
    return f"(withheld {' '.join([str(number), *signatures])})"


def pattern_for(signature: str) -> str:
    return rf"\(withheld \d+(?: \S+)* {re.escape(signature)}(?: \S+)*\)$"


def has_stand_in(text: str) -> bool:
    return "(withheld " in text


def for_a_reader(text: str) -> str:
    if not has_stand_in(text):
        return text
    kept = _STAND_IN.sub("", text)
    return f"{kept} …" if kept else IN_WORDS
