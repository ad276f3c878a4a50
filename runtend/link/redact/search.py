"""Runs the rules. RE2 picks the few lines and rules that are worth trying, in one pass however many rules there are."""

from collections.abc import Iterator

import re2

from runtend.link.redact import addresses, formats, headers, named, programs, tokens
from runtend.link.redact.rule import Rule, Span, masked

RULES = [*named.RULES, *tokens.RULES, *addresses.RULES, *headers.RULES, *programs.RULES, *formats.RULES]

_FEW_LINES = 16


class _Hints:
    def __init__(self, rules: list[Rule]) -> None:
        self._rules = rules
        self._set = re2.Set.SearchSet()
        for rule in rules:
            self._set.Add(f"(?m){rule.hint}")
        self._set.Compile()

    def rules_for(self, text: bytes) -> list[Rule]:
        return [self._rules[index] for index in self._set.Match(text) or ()]


# In one automaton, each count would multiply the states of all the words, and it would be fifty times slower.
_WORDS = _Hints([rule for rule in RULES if "{" not in rule.hint])
_COUNTS = _Hints([rule for rule in RULES if "{" in rule.hint])


def mask_secrets(text: str) -> str:
    if not _hinted(text):
        return text
    lines = text.split("\n")
    for first in range(0, len(lines), _FEW_LINES):
        few = lines[first : first + _FEW_LINES]
        if _hinted("\n".join(few)):
            lines[first : first + _FEW_LINES] = map(_mask_line, few)
    return "\n".join(lines)


def find_secrets(line: str) -> Iterator[Span]:
    for rule in _hinted(line):
        yield from rule.find(line)


def _mask_line(line: str) -> str:
    spans = list(find_secrets(line))
    return masked(line, spans) if spans else line


def _hinted(text: str) -> list[Rule]:
    encoded = text.encode(errors="replace")
    return _WORDS.rules_for(encoded) + _COUNTS.rules_for(encoded)
