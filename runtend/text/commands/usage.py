"""A pattern for one way to call a program, from which the tables of services and launchers are made."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from runtend.text.shell import skip_options

CONTAINER_TOOLS = "docker|podman|nerdctl|docker-compose|podman-compose"
SUBCOMMAND_WORDS = 3

# In the programs of those tables, these options can stand before a subcommand, and take the next word.
OPTIONS_WITH_VALUE = (
    *("-A", "--app", "-b", "--broker", "-n", "--namespace", "--context", "--kubeconfig", "-H", "--host"),
    *("-f", "--file", "-p", "--project-name", "--profile", "--env-file", "-C", "--dir", "--cwd", "--prefix"),
    *("-F", "--filter", "-w", "--workspace", "-L", "-S"),
)


class ProgramUse(NamedTuple):
    """A way to call some programs. Each field is a pattern for whole words."""

    program: str
    subcommand: str = ""  # Its first operands, joined by spaces, must match this.
    needs: str = ""  # One of its arguments must match this.
    unless: str = ""  # None of its arguments may match this.

    def matches(self, program: str, arguments: Sequence[str]) -> bool:
        if not re.fullmatch(self.program, program):
            return False
        if self.subcommand and not self.subcommand_in(arguments):
            return False
        if self.needs and not has_argument(arguments, self.needs):
            return False
        return not (self.unless and has_argument(arguments, self.unless))

    def subcommand_in(self, arguments: Sequence[str]) -> str:
        """Return the words that `subcommand` matches, or "" if it matches none."""
        found = re.match(rf"(?:{self.subcommand})(?= |$)", " ".join(_operands(arguments)))
        if not found:
            return ""
        return found[0]


def has_argument(arguments: Sequence[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, argument) for argument in arguments)


def _operands(arguments: Sequence[str]) -> list[str]:
    """Return the first few words that are neither options nor their values."""
    found: list[str] = []
    rest = skip_options(arguments, OPTIONS_WITH_VALUE)
    while rest and len(found) < SUBCOMMAND_WORDS:
        found.append(rest[0])
        rest = skip_options(rest[1:], OPTIONS_WITH_VALUE)
    return found
