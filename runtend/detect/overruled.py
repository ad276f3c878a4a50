"""Whether a command passed although its output has a failed run in it.

A test may run a suite that is meant to fail, and a makefile may go on after `|| true`. The program that the agent
started has the last word, and of two programs that word is known.
"""

import re
from collections.abc import Sequence

from runtend.text.commands.checks import may_be_a_check
from runtend.text.output.verdicts import TEST_RUNNERS
from runtend.text.shell import SimpleCommand, simple_commands

_MAKE_FAILED = re.compile(r"(?m)^g?make: \*\*\* ")  # A make that another has started gives its depth: `make[1]:`.
_PYTEST = TEST_RUNNERS["pytest"]


def is_overruled(command: str, lines: Sequence[str], shown: str) -> bool:
    """`lines` went into the filter. What went past it, such as standard error, is in `shown`."""
    checks = [part for part in simple_commands(command) if may_be_a_check(part)]
    if checks and all(check.program in ("make", "gmake") for check in checks):
        return not _MAKE_FAILED.search("\n".join([*lines, shown]))
    if len(checks) == 1 and _is_pytest(checks[0]):
        return _last_pytest_run_passed(lines)
    return False


def _is_pytest(command: SimpleCommand) -> bool:
    return "pytest" in (command.program, *command.arguments[:3])


def _last_pytest_run_passed(lines: Sequence[str]) -> bool:
    for line in reversed(lines):
        if re.search(_PYTEST.failed, line):
            return False
        if re.search(_PYTEST.passed, line):
            return True
    return False
