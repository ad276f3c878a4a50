"""The lines that explain a failure. The signatures know the lines that announce one, and these add what they lack."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache
from typing import Any

from runtend.text.output.verdicts import COMPILER_FAILED, SUMMARIES


class Role(Enum):
    RUN_FAILED = auto()
    RUN_PASSED = auto()
    RUN_BEGINS = auto()
    RUN_AGAIN = auto()
    FAILED_TEST = auto()  # The pattern's first group is the test's name.
    TEST_REPORT = auto()  # The same, and the test's error follows.
    ASSERTION = auto()
    DIAGNOSTIC = auto()  # A compiler's or a linter's error.
    COMPILER_FAILED = auto()
    INTRODUCTION = auto()  # The next line is the error.
    TRAILER = auto()  # It says that something failed, in the same words whatever the cause.


@dataclass(frozen=True)
class Clue:
    role: Role
    pattern: str
    runner: str = ""

    def name_in(self, body: str) -> str:
        found = _compiled(self.pattern).search(body)
        return str(found[1]).strip()


_PATTERNS = {
    Role.RUN_BEGINS: [r"^=+ test session starts =+$"],  # pytest
    Role.RUN_AGAIN: [r"^run-last-failure: rerun "],  # pytest
    Role.TEST_REPORT: [
        r"^_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*) _+$",  # pytest
        r"^(?:FAIL|ERROR): (\w+ \([\w.]+\))",  # unittest
        r"^  ● (.+)$",  # Jest
        r"^ FAIL  (\S.* (?:> .+|\[ .+ \]))$",  # Vitest
        r"^\s*not ok \d+ - ([^#]+)$",  # TAP
        r"^\s*✖ (.+) \([\d.]+ms\)$",  # Node.js
        r"^ {1,2}\d+\) (\S.*?)[ ─]*$",  # Mocha, RSpec, Playwright
        r"^\s*--- FAIL: (\S+)",  # Go
        r"^---- (\S+) stdout ----$",  # Cargo
        r"^(\S.* > .+) FAILED$",  # Gradle
        r"^(?:\[ERROR\] )?(\S+) +(?:-- )?Time elapsed: .* <<< (?:FAILURE|ERROR)!$",  # Maven
    ],
    Role.FAILED_TEST: [
        r"^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?$",  # pytest
        r"^(\S+\.py::.+) FAILED\b",  # pytest -v
        r"^test (\S+) \.\.\. FAILED$",  # Cargo
        r"^\[  FAILED  \] (\w+[./]\S+)",  # GoogleTest
        r"^\s+\d+ - (\S+) \((?:Failed|SEGFAULT|Timeout|Subprocess aborted)\)",  # CTest
        r"^\(fail\) (.+?)(?: \[[\d.]+ms\])?$",  # Bun
    ],
    Role.ASSERTION: [
        r"^E {3,}\S",  # pytest
        r"^\s+\S+_test\.go:\d+: \S",  # Go
    ],
    Role.DIAGNOSTIC: [
        r"^\s*\S+:\d+(:\d+)?:? (- )?(fatal )?error\b",  # GCC, javac, mypy
        r"\berror [A-Z]{1,3}\d{4}\b",  # tsc, MSBuild
        r"^error\[E\d+\]: ",  # rustc
        r"^\[ERROR\] \S+:\[\d+,\d+\] ",  # Maven
        r"^e: \S+\.kts?:",  # Kotlin
        r"^\s+\d+:\d+\s+error\s",  # ESLint
        r"^(\S+:\d+:\d+: )?[A-Z]{1,4}\d{3,4} \S",  # Ruff, Flake8
        r"^✘ \[ERROR\] ",  # esbuild
        r": undefined reference to |^Undefined symbols for ",  # linkers
    ],
    Role.COMPILER_FAILED: [COMPILER_FAILED],
    Role.INTRODUCTION: [
        r"^thread '.*' panicked at \S+:$|^thread '.*' \(\d+\) panicked at \S+:$",  # Rust
        r"^\* What went wrong:$",  # Gradle
        r"^error during build:$",  # Vite
        r"^ERROR in \S",  # webpack
    ],
    Role.TRAILER: [
        r"^npm (ERR!|error)( (code|errno|path|command|workspace|location|Lifecycle|A complete log) .*)?$",
        r"^Node\.js v\d+\.[\d.]+$|^Execution halted",
        r"(?i)\berror: .*(exit (status|code)|previous errors?)|^error: test failed, to rerun",
        r"^FAIL\b|^FAILURE: Build failed|^exit status \d+$",
    ],
}


def _all_clues() -> list[Clue]:
    clues = [Clue(Role.RUN_FAILED, each.failed, runner) for runner, each in SUMMARIES.items() if each.failed]
    clues += [Clue(Role.RUN_PASSED, each.passed, runner) for runner, each in SUMMARIES.items() if each.passed]
    return clues + [Clue(role, pattern) for role, patterns in _PATTERNS.items() for pattern in patterns]


CLUES = _all_clues()
NO_CLUES: dict[Role, Clue] = {}


def clues_in(body: str) -> dict[Role, Clue]:
    """Return the first clue of each role that the line matches."""
    hits = _automaton().Match(body.encode(errors="replace"))
    if not hits:
        return NO_CLUES
    return _by_role(tuple(hits))


@lru_cache(maxsize=256)
def _by_role(hits: tuple[int, ...]) -> dict[Role, Clue]:
    return {CLUES[index].role: CLUES[index] for index in sorted(hits, reverse=True)}


@cache
def _automaton() -> Any:
    import re2  # The import is slow, and most commands never look for a cause.

    options = re2.Options()
    options.max_mem = 16 << 20
    patterns = re2.Set.SearchSet(options)
    for clue in CLUES:
        patterns.Add(clue.pattern)
    patterns.Compile()
    return patterns


@cache
def _compiled(pattern: str) -> Any:
    import re2

    return re2.compile(pattern)
