"""What a masking rule is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from runtend.compat import possessive_re as re

MASK = "[redacted]"

Span = tuple[int, int]

# In JSON or a repr, a word also starts after `\n`.
WORD_START = r"(?:(?<![A-Za-z0-9_])|(?<=\\[nrt]))"


@dataclass(frozen=True)
class Rule:
    name: str
    hint: str  # An RE2 pattern. The rule is tried only on lines that match it, which keeps the rest fast.
    find: Callable[[str], Iterable[Span]]  # Where a line's secrets are, in time linear in its length.


@cache
def compiled(pattern: str) -> "re.Pattern[str]":
    """Compile a pattern on its first use. Compiling them all would delay the start of each job."""
    return re.compile(pattern)


def pattern_rule(name: str, *, hint: str, pattern: str, only_if: Callable[[str], bool] = bool) -> Rule:
    """Make a rule that masks the pattern's group `secret`."""

    def find(line: str) -> Iterator[Span]:
        for found in compiled(pattern).finditer(line):
            if only_if(found["secret"]):
                yield found.span("secret")

    return Rule(name, hint, find)


def masked(line: str, spans: Iterable[Span]) -> str:
    """Return a line with its spans masked. Spans that overlap or touch become one mask."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= end:
            continue
        if start > done or not parts:
            parts.append(line[done:start])
            parts.append(MASK)
        done = max(done, end)
    parts.append(line[done:])
    return "".join(parts)
