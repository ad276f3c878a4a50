"""The table of lines that mean something, and matching a line against all of it in one pass."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, Protocol

from runtend.compat import tomllib
from runtend.text.stand_ins import pattern_for

Weight = Literal[
    "certain", "fatal", "failed", "error", "hint", "mention", "prompt", "wait", "retry", "recovery", "test", "noise"
]
GRAVE: tuple[Weight, ...] = ("certain", "fatal", "failed", "error")
# The gravest come first. Those that are not grave are reported only as a job's last words.
FAILURES: tuple[Weight, ...] = (*GRAVE, "hint", "mention")

DEFAULT_WEIGHT: Weight = "certain"
DEFAULT_KIND = "fatal_error"
AUTOMATON_BYTES = 64 << 20  # With RE2's default, a table this size keeps flushing its automaton.


@dataclass(frozen=True)
class Signature:
    """An entry of `signatures.toml`, which explains the fields."""

    name: str
    pattern: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    weight: Weight = DEFAULT_WEIGHT
    kind: str = DEFAULT_KIND
    summary: str = ""
    enabled: bool = True


class Override(Protocol):
    """A user's new signature, or a change to a built-in one."""

    def changes(self) -> dict[str, Any]:
        """Return the fields of `Signature` that the user set."""


@dataclass(frozen=True, slots=True)
class Matches:
    """The signatures that one line matches, and what follows from them."""

    failures: tuple[Signature, ...] = ()  # One of each weight, with the gravest first.
    failure: Signature | None = None  # The gravest.
    cause: Signature | None = None
    prompt: Signature | None = None
    wait: Signature | None = None
    retry: Signature | None = None
    recovery: Signature | None = None
    test: Signature | None = None
    handled: bool = False  # The recovery says that an error was dealt with, and not only that the job ends or goes on.
    test_passed: bool = False
    waits: bool = False  # It is a wait or a retry.
    alarming: bool = False  # It is a wait, a retry or a failure.


NOTHING = Matches()


@cache
def built_in() -> dict[str, Signature]:
    """Return the entries of `signatures.toml` by name."""
    text = (files(__package__) / "signatures.toml").read_text(encoding="utf-8")
    signatures = {}
    for name, fields in tomllib.loads(text).items():
        fields["pattern"] = _as_patterns(fields["pattern"])
        fields["unless"] = _as_patterns(fields.get("unless", []))
        signatures[name] = Signature(name, **fields)
    return signatures


def _as_patterns(written: str | list[str]) -> tuple[str, ...]:
    from runtend.text.output.vocabulary import expanded  # It compiles patterns, which most commands never need.

    if isinstance(written, str):
        written = [written]
    return tuple(map(expanded, written))


def _in_force(overrides: Mapping[str, Override]) -> dict[str, Signature]:
    """Return the enabled signatures, with the user's changes made."""
    signatures = dict(built_in())
    for name, override in overrides.items():
        signatures[name] = replace(signatures.get(name, Signature(name)), **override.changes())

    enabled = {}
    for name, signature in signatures.items():
        if signature.enabled:
            enabled[name] = replace(signature, summary=signature.summary or f"the output matches {name}")
    return enabled


class _PatternOwner(NamedTuple):
    signature: Signature
    is_exception: bool


class Table:
    """The signatures in force, compiled into one automaton."""

    def __init__(self, overrides: Mapping[str, Override]) -> None:
        import re2  # Most commands read the settings, and never match a line.

        options = re2.Options()
        options.max_mem = AUTOMATON_BYTES
        options.never_nl = True
        self._set = re2.Set.SearchSet(options)

        self._signatures = _in_force(overrides)
        self._owners: list[_PatternOwner] = []  # In the order of the set's patterns.
        for name, signature in self._signatures.items():
            for pattern in (*signature.pattern, pattern_for(name), *signature.unless):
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
        return _meaning_of([owner.signature for owner in owners if owner.signature.name not in excused])


def _meaning_of(found: list[Signature]) -> Matches:
    by_weight: dict[Weight, Signature] = {}
    for signature in found:
        # The table's first entry of a weight counts. Of a test it is the last, as one line can start and pass it.
        if signature.weight not in by_weight or signature.weight == "test":
            by_weight[signature.weight] = signature

    test = by_weight.get("test")
    test_passed = test is not None and test.kind == "passed"
    if "noise" in by_weight:
        return Matches(test=test, test_passed=test_passed)

    failures = tuple(by_weight[weight] for weight in FAILURES if weight in by_weight)
    recovery = by_weight.get("recovery")
    waits = "wait" in by_weight or "retry" in by_weight
    return Matches(
        failures=failures,
        failure=next(iter(failures), None),
        cause=next((each for each in failures if each.kind not in (DEFAULT_KIND, "distributed_failure")), None),
        prompt=by_weight.get("prompt"),
        wait=by_weight.get("wait"),
        retry=by_weight.get("retry"),
        recovery=recovery,
        test=test,
        handled=recovery is not None and recovery.kind != "ending",
        test_passed=test_passed,
        waits=waits,
        alarming=waits or bool(failures),
    )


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


# Moved to `runtend.protocol.signature_settings`.
def __getattr__(name: str) -> Any:
    if name in ("SignatureSettings", "known_or_complete"):
        from importlib import import_module

        return getattr(import_module("runtend.protocol.signature_settings"), name)
    raise AttributeError(name)
