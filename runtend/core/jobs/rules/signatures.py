"""Matches a line against the whole table of signatures in one pass."""

import tomllib
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

import re2

from runtend.core.settings import SignatureSettings, Weight


@dataclass(frozen=True)
class Signature:
    name: str
    weight: Weight
    kind: str
    summary: str


@lru_cache(maxsize=1)
def built_in() -> dict[str, SignatureSettings]:
    text = (files(__package__) / "signatures.toml").read_text(encoding="utf-8")
    return {name: SignatureSettings.model_validate(entry) for name, entry in tomllib.loads(text).items()}


class Table:
    def __init__(self, overrides: dict[str, SignatureSettings]) -> None:
        entries = dict(built_in())
        for name, override in overrides.items():
            changes = override.model_dump(exclude_unset=True)
            entries[name] = entries.get(name, override).model_copy(update=changes)
        options = re2.Options()
        options.max_mem = 64 << 20  # With the default, a table this size keeps flushing its automaton.
        self._set = re2.Set.SearchSet(options)
        self._meanings: list[tuple[Signature, bool]] = []
        for name, entry in entries.items():
            if entry.enabled:
                signature = Signature(name, entry.weight, entry.kind, entry.summary or f"the output matches {name}")
                for pattern in (*entry.pattern, *entry.unless):
                    self._set.Add(pattern)
                    self._meanings.append((signature, pattern in entry.unless))
        self._set.Compile()

    def match(self, *forms: str) -> dict[Weight, Signature]:
        """For each weight, the first entry that any form of the line matches."""
        hits = [self._meanings[index] for form in forms for index in sorted(self._set.Match(form) or ())]
        if not hits:
            return {}
        excused = {signature.name for signature, is_exception in hits if is_exception}
        found: dict[Weight, Signature] = {}
        for signature, _ in hits:
            if signature.name not in excused:
                found.setdefault(signature.weight, signature)
        return {"noise": found["noise"]} if "noise" in found else found


_latest: tuple[dict[str, SignatureSettings], Table] | None = None


def table_for(overrides: dict[str, SignatureSettings]) -> Table:
    """Compiling takes milliseconds and settings rarely change, so the last table is kept."""
    global _latest
    if _latest is None or _latest[0] != overrides:
        _latest = overrides, Table(overrides)
    return _latest[1]
