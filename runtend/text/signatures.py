"""The table of lines that mean something, and matching a line against all of it in one pass."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import Field

from runtend.compat import tomllib
from runtend.detect.jobs.kinds import FATAL_ERROR, names_no_cause
from runtend.detect.jobs.observations.stand_ins import pattern_for
from runtend.protocol.setting_types import ANY_CASE, Patterns, Section

Weight = Literal[
    "certain", "fatal", "failed", "error", "hint", "mention", "prompt", "wait", "retry", "recovery", "test", "noise"
]
FAILURES: tuple[Weight, ...] = ("certain", "fatal", "failed", "error", "hint", "mention")  # The gravest first.
GRAVE = FAILURES[:4]  # The others are reported only as a job's last words.


class SignatureSettings(Section):
    """An entry of the table in `signatures.toml`, which explains the fields."""

    pattern: Patterns = ()
    unless: Patterns = ()
    weight: Annotated[Weight, ANY_CASE] = "certain"
    kind: str = Field(default=FATAL_ERROR, pattern=r"^[a-z][a-z0-9_]{0,39}$")
    summary: str = Field(default="", max_length=160)
    enabled: bool = True


@dataclass(frozen=True)
class Signature:
    name: str
    weight: Weight
    kind: str
    summary: str


@dataclass(frozen=True, slots=True)
class Matches:
    failure: Signature | None = None  # The gravest.
    cause: Signature | None = None  # One that names a cause, such as a full disk.
    prompt: Signature | None = None
    wait: Signature | None = None
    retry: Signature | None = None
    recovery: Signature | None = None
    test: Signature | None = None
    waits: bool = False
    alarming: bool = False


NOTHING = Matches()


@lru_cache(maxsize=1)
def built_in() -> dict[str, SignatureSettings]:
    text = (files(__package__) / "signatures.toml").read_text(encoding="utf-8")
    return {name: SignatureSettings.model_validate(entry) for name, entry in tomllib.loads(text).items()}


def known_or_complete(signatures: dict[str, SignatureSettings]) -> dict[str, SignatureSettings]:
    for name, entry in signatures.items():
        if not entry.pattern and name not in built_in():
            raise ValueError(f"{name} needs a pattern, or the name of a built-in entry: {', '.join(built_in())}")
    return signatures


class Table:
    def __init__(self, overrides: dict[str, SignatureSettings]) -> None:
        import re2  # Most commands read the settings, and never match a line.

        entries = dict(built_in())
        for name, override in overrides.items():
            entries[name] = entries.get(name, override).model_copy(update=override.model_dump(exclude_unset=True))
        self._entries = {name: entry for name, entry in entries.items() if entry.enabled}
        options = re2.Options()
        options.max_mem = 64 << 20  # With the default, a table this size keeps flushing its automaton.
        options.never_nl = True
        self._set = re2.Set.SearchSet(options)
        self._meanings: list[tuple[Signature, bool]] = []
        for name, entry in self._entries.items():
            signature = Signature(name, entry.weight, entry.kind, entry.summary or f"the output matches {name}")
            for pattern in (*entry.pattern, pattern_for(name), *entry.unless):
                self._set.Add(f"(?m){pattern}")
                self._meanings.append((signature, pattern in entry.unless))
        self._set.Compile()
        self._matches = lru_cache(maxsize=1024)(self._meaning_of)

    def match(self, body: str, text: str) -> Matches:
        """A pattern may be about the line's body, or about its tags too."""
        hits = self._set.Match((text if len(body) == len(text) else f"{body}\n{text}").encode(errors="replace"))
        if hits:
            return self._matches(tuple(sorted(hits)))
        return NOTHING

    def patterns(self, weights: Collection[Weight]) -> list[tuple[str, str]]:
        """Each signature of those weights: its name, and its patterns as one."""
        return [(name, _any_of(entry.pattern)) for name, entry in self._entries.items() if entry.weight in weights]

    def find(self, name: str, body: str) -> tuple[int, str] | None:
        """Where that signature matches a line's body, and the words that it matches."""
        import re2

        found = re2.search(_any_of(self._entries[name].pattern), body)
        if found:
            return (found.start(), found[0])
        return None

    def _meaning_of(self, hits: tuple[int, ...]) -> Matches:
        meanings = [self._meanings[index] for index in hits]
        excused = {signature for signature, is_exception in meanings if is_exception}
        found = [signature for signature, _ in meanings if signature not in excused]
        first = {signature.weight: signature for signature in reversed(found)}
        test = next((signature for signature in reversed(found) if signature.weight == "test"), None)
        if "noise" in first:
            return Matches(test=test)
        failures = [first[weight] for weight in FAILURES if weight in first]
        waits = "wait" in first or "retry" in first
        return Matches(
            failure=next(iter(failures), None),
            cause=next((signature for signature in failures if not names_no_cause(signature.kind)), None),
            prompt=first.get("prompt"),
            wait=first.get("wait"),
            retry=first.get("retry"),
            recovery=first.get("recovery"),
            test=test,
            waits=waits,
            alarming=waits or bool(failures),
        )


def _any_of(patterns: Sequence[str]) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns)


_latest: tuple[dict[str, SignatureSettings], Table] | None = None


def table_for(overrides: dict[str, SignatureSettings]) -> Table:
    """Compiling takes milliseconds and settings rarely change, so the last table is kept."""
    global _latest
    if _latest is None or _latest[0] != overrides:
        _latest = overrides, Table(overrides)
    return _latest[1]
