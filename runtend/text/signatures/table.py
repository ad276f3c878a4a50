"""Matches a line against every signature in one pass."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from runtend.text.output import stand_ins
from runtend.text.signatures.loading import Override, in_force
from runtend.text.signatures.matches import NOTHING, Matches, weigh
from runtend.text.signatures.signature import Signature, Weight

AUTOMATON_BYTES = 64 << 20  # With RE2's default, a table this size keeps flushing its automaton.


class _PatternOwner(NamedTuple):
    signature: Signature
    is_exception: bool  # The pattern is one of the signature's `unless`.


class Table:
    """The signatures in force, compiled into one automaton."""

    def __init__(self, overrides: Mapping[str, Override]) -> None:
        import re2  # Most commands read the settings, and never match a line.

        options = re2.Options()
        options.max_mem = AUTOMATON_BYTES
        options.never_nl = True
        self._set = re2.Set.SearchSet(options)

        self._signatures = in_force(overrides)
        self._owners: list[_PatternOwner] = []  # In the order of the set's patterns.
        for name, signature in self._signatures.items():
            for pattern in (*signature.pattern, stand_ins.pattern_for(name), *signature.unless):
                self._set.Add(f"(?m){pattern}")
                self._owners.append(_PatternOwner(signature, is_exception=pattern in signature.unless))
        self._set.Compile()
        self._cached_matches = lru_cache(maxsize=1024)(self._matches)

    def match(self, body: str, text: str) -> Matches:
        """Match a line both as its `body`, without timestamps and tags, and as its whole `text`."""
        if len(body) != len(text):
            text = f"{body}\n{text}"
        hits = self._set.Match(text.encode(errors="replace"))
        if not hits:
            return NOTHING
        return self._cached_matches(tuple(sorted(hits)))

    def patterns(self, weights: Collection[Weight]) -> list[tuple[str, str]]:
        """Return the name of each signature of those weights, and its patterns joined into one."""
        return [(name, _any_of(each.pattern)) for name, each in self._signatures.items() if each.weight in weights]

    def find(self, name: str, body: str) -> tuple[int, str] | None:
        """Return where that signature matches a line's body, and the words that it matches."""
        import re2

        found = re2.search(_any_of(self._signatures[name].pattern), body)
        if not found:
            return None
        return found.start(), found[0]

    def _matches(self, hits: tuple[int, ...]) -> Matches:
        owners = [self._owners[index] for index in hits]
        excused = {owner.signature.name for owner in owners if owner.is_exception}
        return weigh([owner.signature for owner in owners if owner.signature.name not in excused])


def _any_of(patterns: Sequence[str]) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns)


_latest: tuple[Mapping[str, Override], Table] | None = None


def table_for(overrides: Mapping[str, Override]) -> Table:
    """Return the table with those changes. Compiling takes milliseconds and settings rarely change, so it is kept."""
    global _latest
    if not overrides:
        return built_in_table()
    if _latest is None or _latest[0] != overrides:
        _latest = overrides, Table(overrides)
    return _latest[1]


@cache
def built_in_table() -> Table:
    return Table({})
