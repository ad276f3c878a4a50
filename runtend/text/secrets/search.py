"""Runs the rules. RE2 picks the few lines and rules that are worth trying, in one pass however many rules there are."""

from collections import defaultdict
from collections.abc import Iterator

import re2

from runtend.text.secrets.rule import Rule, Span, masked
from runtend.text.secrets.rules import RULES

_FEW_LINES = 16


class _Hints:
    def __init__(self, rules: list[Rule]) -> None:
        self._rules = rules
        self._set = re2.Set.SearchSet()
        for rule in rules:
            self._set.Add(f"(?m){rule.hint}")
        self._set.Compile()

    def rules_for(self, text: str) -> list[Rule]:
        return [self._rules[index] for index in self._set.Match(text.encode(errors="replace")) or ()]

    def match_any(self, data: bytes) -> bool:
        return bool(self._set.Match(data))

    def lines_for(self, lines: list[str]) -> Iterator[tuple[int, Rule]]:
        """Yield each line's number with each rule worth trying on it. Most lines are ruled out several at a time."""
        for first in range(0, len(lines), _FEW_LINES):
            few = lines[first : first + _FEW_LINES]
            if not self.rules_for("\n".join(few)):
                continue
            for number, line in enumerate(few, first):
                for rule in self.rules_for(line):
                    yield number, rule


# In one automaton, each count would multiply the states of all the words, which would then no longer fit its cache.
_HINTS = [
    _Hints([rule for rule in RULES if "{" not in rule.hint]),
    _Hints([rule for rule in RULES if "{" in rule.hint]),
]


def mask_secrets(text: str) -> str:
    lines = text.split("\n")
    found: dict[int, list[Span]] = defaultdict(list)
    for hints in _HINTS:
        for number, rule in hints.lines_for(lines):
            found[number] += rule.find(lines[number])
    for number, spans in found.items():
        lines[number] = masked(lines[number], spans)
    return "\n".join(lines)


def may_hold_secrets(data: bytes) -> bool:
    """Return whether any rule is worth trying on this UTF-8."""
    return any(hints.match_any(data) for hints in _HINTS)


def find_secrets(line: str) -> Iterator[Span]:
    for hints in _HINTS:
        for rule in hints.rules_for(line):
            yield from rule.find(line)
