"""The lines that explain a failure. The signatures know the lines that announce one, and these add what they lack."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache, lru_cache
from typing import Any

from runtend.text.output.errors import NAMED_ERROR
from runtend.text.output.verdicts import COMPILER_FAILED, SUMMARIES


class ClueRole(IntEnum):  # A plain enum's hash is too slow for every line.
    PACKAGE = auto()  # A package's name stands before its script's own words, which are the pattern's first group.

    RUN_BEGINS = auto()
    RUN_ENDS = auto()
    RUN_CAPTURES = auto()  # What its tests print stays out of the output.
    RUN_AGAIN = auto()
    RUN_FAILED = auto()
    RUN_PASSED = auto()
    COMPILER_FAILED = auto()

    # In these three, the pattern's first group is a name.
    FAILED_TEST = auto()
    LISTED_TEST = auto()  # It names a failed test only inside a list of failures.
    REST_OF_NAME = auto()
    LIST_BEGINS = auto()
    LIST_ENDS = auto()

    ASSERTION = auto()  # It is a failed test's error.
    TEST_LOG = auto()  # It is one only if its test fails.
    TEST_REMARK = auto()  # The same, but it may as well be a note of progress.
    DIAGNOSTIC = auto()  # It is an error that its program does not survive, such as a compiler's.
    INTRODUCTION = auto()  # The next line is such an error.
    LABEL = auto()  # It may stand between an introduction and its error.
    PLACE = auto()  # The line before is one, unless it is a warning.
    NAMED_ERROR = auto()  # It has the form of an error, wherever in the line.
    WARNING = auto()
    ROOT = auto()  # It is what led to the error before it.
    TRAILER = auto()  # It says that something has failed, in the same words whatever the cause.
    ADVICE = auto()  # It is no error, whatever its words.
    TIDYING = auto()  # If it is an error, it is more likely a failure's result than its cause.


@dataclass(frozen=True)
class Clue:
    role: ClueRole
    pattern: str
    runner: str = ""  # Whose summary it is.

    def group_in(self, body: str) -> str:
        found = _compiled(self.pattern).search(body.encode(errors="replace"))
        return str(found[1].decode(errors="replace"))


Clues = Mapping[ClueRole, Clue]
NO_CLUES: Clues = {}
# By themselves these mean nothing.
QUALIFIERS = {ClueRole.REST_OF_NAME, ClueRole.LABEL, ClueRole.WARNING, ClueRole.TIDYING}

# These name a failed test, and the next line is its error.
_REPORTS = [
    r"^  ● (.+)$",  # Jest
    r"^ FAIL  (\S.* (?:> .+|\[ .+ \]))$",  # Vitest
    r"^\s*✖ (.+) \([\d.]+ms\)$",  # Node.js
    r"^  \d+\) (\S.*\.\w+:\d+:\d+ › .+?)[ ─]*$",  # Playwright
    r"^(.+) => \S+\.\w+:\d+:\d+$",  # Deno
    r"^(\S+#test_\S+?)(?: \[.+\])?:$",  # Minitest
    r"^(\S.* > .+) FAILED$",  # Gradle
    r"^(?:\[ERROR\] )?(\S+) +(?:-- )?Time elapsed: .* <<< (?:FAILURE|ERROR)!$",  # Maven
    r"^  Failed (\S.*) \[[^\]]*\d m?s\]$",  # dotnet
]
_NUMBERED_REPORT = r"^ {0,2}\d+\) (\S.*)$"  # Mocha, RSpec, PHPUnit
_GO_LOG = r"^\s+\S+_test\.go:\d+: "

_PATTERNS = {
    ClueRole.PACKAGE: [r"^[\w@/.-]+[: ](?:test|build|lint|check|type-?check)[\w:-]*:(?: |$)(.*)"],  # Turborepo, pnpm
    ClueRole.RUN_BEGINS: [r"=+ test session starts =+$"],  # pytest
    ClueRole.RUN_ENDS: [r"^=+ .+ in [\d.]+s( \([\d:]+\))? =+$"],  # pytest
    ClueRole.RUN_CAPTURES: [r" \[100%\]$"],  # pytest shows no percentages with `-s`.
    ClueRole.RUN_AGAIN: [r"^run-last-failure: rerun "],  # pytest
    ClueRole.COMPILER_FAILED: [COMPILER_FAILED],
    ClueRole.FAILED_TEST: [
        *_REPORTS,
        r"^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?$",  # pytest
        r"^(\S+\.py::.+) FAILED\b",  # pytest -v
        r"^(?:FAIL|ERROR): (\w+ \([\w.]+\))",  # unittest
        r"^\s*not ok \d+ - ([^#]+)$",  # TAP
        r"^\(fail\) (.+?)(?: \[[\d.]+ms\])?$",  # Bun
        r"^\s*--- FAIL: (\S+)",  # Go
        r"^test (\S+) \.\.\. FAILED$",  # Cargo
        r"^---- (\S+) stdout ----$",  # Cargo
        r"^FAIL: ([\w./-]+)$",  # Automake
        r"\bTEST-UNEXPECTED-\w+ \| (\S+) \|",  # Mozilla's harnesses
        r"^\[  FAILED  \] (\w+[./][^\s,]+)",  # GoogleTest
        r"^\s+\d+ - (\S+) \((?:Failed|SEGFAULT|Timeout|Subprocess aborted)\)",  # CTest
    ],
    ClueRole.LISTED_TEST: [
        r"^_+ (?:ERROR (?:at \w+ of|collecting) )?([^_ ].*) _+$",  # pytest
        _NUMBERED_REPORT,
    ],
    ClueRole.REST_OF_NAME: [r"^ {7}(?:  )*([^ ].*?):?$"],  # Mocha gives each level of a name its own line.
    ClueRole.LIST_BEGINS: [
        r"^=+ (FAILURES|ERRORS) =+$",  # pytest
        r"^ +[1-9]\d* failing$",  # Mocha
        r"^Failures:$",  # RSpec
        r"^There (was|were) \d+ (failure|error)s?:$",  # PHPUnit
    ],
    ClueRole.LIST_ENDS: [r"^=+ .+ =+$|^Finished in \d"],  # pytest, RSpec
    ClueRole.ASSERTION: [r"^E {3,}\S"],  # pytest
    ClueRole.TEST_LOG: [
        rf"{_GO_LOG}.*\b(?i:expected|want|got|should|not|failed|error)\b",  # Go
        r"^ +\tError: +\t",  # Testify
        r"^\s*[✗✘❌] \S",  # scripts
        r"^ +error: ['\"]",  # Node.js, in TAP
        r"^(FAILED|ERROR) \S+\.py\S*.* - \S",  # pytest, with no tracebacks
        r"\bTEST-UNEXPECTED-",  # Mozilla's harnesses
    ],
    ClueRole.TEST_REMARK: [_GO_LOG],
    ClueRole.DIAGNOSTIC: [
        COMPILER_FAILED,
        r"^\S+\.\w+:\d+(:\d+)?: (fatal )?error\b",  # GCC, mypy
        r"^\s*\S+:\d+:\d+ - error\b",  # Pyright
        r"\berror [A-Z]{1,3}\d{4}: ",  # MSBuild
        r"^\[ERROR\] (\S+:\[\d+,\d+\]|Failed to execute goal) ",  # Maven
        r"^\S*meson\.build:\d+:\d+: ERROR: |^CMake Error\b|^configure: error: ",  # Meson, CMake, Autoconf
        r"^e: \S+\.kts?:",  # Kotlin
        r"^Type error: \S",  # Next.js
        r"^\s+\d+:\d+\s+error\s",  # ESLint
        r"^\S+:\d+:\d+: [A-Z]{1,4}\d{3,4} \S",  # Ruff, Flake8
        r"^  × \S",  # Biome
        r"^\S+\.go:\d+: .* \(\w+\)$",  # golangci-lint
        r": undefined reference to |^Undefined symbols for ",  # linkers
        r"^\w*make(\[\d+\])?: \*\*\* .*Stop\.$",  # make
    ],
    ClueRole.INTRODUCTION: [
        *_REPORTS,
        r"^ +error: \|-$",  # Node.js, in TAP
        r"^(test \S+ \.\.\. )?thread '.*'( \(\d+\))? panicked at \S+:$",  # Rust
        r"^\* What went wrong:$|^Execution failed for task '.*'\.$",  # Gradle
        r"^error during build:$|^\s*Build failed with \d+ errors?:$",  # Vite
        r"^⎯+ (Unhandled Rejection|Uncaught Exception) ⎯+$",  # Vitest
        r"^ERROR(\[\w+\])? in \S+( [\d:-]+)?$",  # webpack
        r"^Failed to compile\.$|^Error: Turbopack build failed with \d+ errors?:$",  # Next.js
        r"^APPLICATION FAILED TO START$",  # Spring Boot
    ],
    ClueRole.LABEL: [r"^\./\S", r"^\*+$|^Description:$", r"^  Error Message:$"],  # Next.js, Spring Boot, dotnet
    ClueRole.PLACE: [r"^ +--> \S+:\d+:\d+$"],  # rustc, Ruff
    ClueRole.NAMED_ERROR: [NAMED_ERROR],
    ClueRole.WARNING: [r"(?i)\b(warn(ing)?|debug)\b"],
    ClueRole.ROOT: [r"^\s*Caused by: \S|^\s+\[cause\]: \S"],  # Java, Node.js
    ClueRole.TRAILER: [
        r"^Node\.js v\d+\.[\d.]+$|^Execution halted|^exit status \d+$",  # Node.js, R, Go
        r"(?i)^\W*([\w-]+: )?error: .*(exit (status|code)|previous errors?|targets? failed)",  # GCC, Cargo
        r"^error: test failed, to rerun|^FAIL( \S+( \(.*\))?)?$|^FAILURE: Build failed",  # Cargo, Go, Jest, Gradle
        r"CalledProcessError: |\.ChildFailedError:|Sending process \d+ closing signal",  # Python, torchrun
        r"Error: Command failed( with |:|$)",  # Node.js, and others that run commands
        r"^##\[error\]Process completed with|^The command \".*\" (failed and )?exited with [1-9]",  # GitHub, Travis CI
        r"^Finished: FAILURE|^ERROR: Job failed|error: Bad exit status from",  # Jenkins, GitLab, rpmbuild
        r"^(#\d+ ERROR|failed to solve): process .* did not complete successfully",  # Docker
        r"^The command '.*' returned a non-zero code: ",  # Docker, without BuildKit
        r"^Build step '.*' marked build as failure$",  # Jenkins
        r"^MPI_ABORT was invoked on rank |^Exiting because a job execution failed",  # Open MPI, Snakemake
        r"^ERROR: +Application startup failed\. Exiting\.$",  # Uvicorn
        r"^(\[nodemon\] )?app crashed - waiting",  # nodemon
    ],
    ClueRole.ADVICE: [
        r"^\$ \S",  # GitLab, Travis CI and Yarn show each command that they run.
        r"^npm (ERR!|error)( (errno|syscall|path|command|workspace|location|A complete log) .*)?$",  # npm
        r"^\s*error: subprocess-exited-with-error$|× .* did not run successfully\.$|│ exit code: \d+$",  # pip
        r"^\d+ tests completed, ",  # Gradle
        r"^  ● Console$",  # Jest
        r"^FAILED$",  # pytest and Cargo, after what a test has printed
        r"^ {0,2}\d+\) (Failure|Error):$",  # Minitest
        r"^> Task \S+ FAILED$|^\[ERROR\]( COMPILATION ERROR :| Tests run: .*)?$",  # Gradle, Maven
    ],
    ClueRole.TIDYING: [r"^(rm|rmdir|kill|pkill|umount): |(?i:\b(clean(ing)?[ -]?up|tear[ -]?down)\b)"],
}


def _all_clues() -> list[Clue]:
    clues = [Clue(ClueRole.RUN_FAILED, each.failed, runner) for runner, each in SUMMARIES.items() if each.failed]
    clues += [Clue(ClueRole.RUN_PASSED, each.passed, runner) for runner, each in SUMMARIES.items() if each.passed]
    return clues + [Clue(role, pattern) for role, patterns in _PATTERNS.items() for pattern in patterns]


_CLUES = _all_clues()


def patterns_of(role: ClueRole) -> str:
    """Return one pattern for the lines of that role."""
    return "|".join(f"(?:{clue.pattern})" for clue in _CLUES if clue.role is role)


def clues_in(body: str) -> Clues:
    """Return the first clue of each role that the line matches."""
    hits = _automaton().Match(body.encode(errors="replace"))
    if not hits:
        return NO_CLUES
    return _by_role(tuple(hits))


def is_numbered(clue: Clue) -> bool:
    return clue.pattern == _NUMBERED_REPORT


@lru_cache(maxsize=256)
def _by_role(hits: tuple[int, ...]) -> Clues:
    return {_CLUES[index].role: _CLUES[index] for index in sorted(hits, reverse=True)}


@cache
def _automaton() -> Any:
    import re2  # The import is slow, and most commands never look for a cause.

    options = re2.Options()
    options.max_mem = 32 << 20
    patterns = re2.Set.SearchSet(options)
    for clue in _CLUES:
        patterns.Add(clue.pattern.encode())
    patterns.Compile()
    return patterns


@cache
def _compiled(pattern: str) -> Any:
    import re2

    return re2.compile(pattern.encode())
