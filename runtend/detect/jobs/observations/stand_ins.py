"""What the monitor gets in place of a line that stays on the job's machine: `(withheld 482 13 handled)`.

The numbers are the same for lines that say the same. The words name the signatures that the line matched.
"""

import re
from collections.abc import Sequence

IN_WORDS = "(output that stays on the job's machine)"
_STAND_IN = re.compile(r" *\(withheld \d+[\w -]*\)$")


def stand_in(number: int, signatures: Sequence[str]) -> str:
    short_numbers = divmod(number, 10_000)  # In a complaint, the rules take a long one for an id and ignore it.
    return f"(withheld {' '.join([*map(str, short_numbers), *signatures])})"


def pattern_for(signature: str) -> str:
    return rf"\(withheld \d+(?: \S+)* {re.escape(signature)}(?: \S+)*\)$"


def has_stand_in(text: str) -> bool:
    return "(withheld " in text


def for_a_reader(text: str) -> str:
    if not has_stand_in(text):
        return text
    kept = _STAND_IN.sub("", text)
    if kept:
        return f"{kept} …"
    return IN_WORDS
