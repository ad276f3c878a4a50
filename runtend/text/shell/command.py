"""One simple command of a line: its words, and what stands around it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

PIPES = ("|", "|&")
_QUOTING = re.compile(r"""[\s'"\\]+""")


@dataclass(frozen=True, slots=True)
class Redirect:
    """`2>> err.log` is ("2", ">>", "err.log"), `> out` is ("1", ">", "out") and `2>&1` is ("2", ">&", "1")."""

    descriptor: str
    operator: str
    target: str

    @property
    def file(self) -> str | None:
        """The file that is written, unless the output goes to another descriptor or to a device."""
        is_descriptor = self.operator == ">&" and self.target.isdigit()
        if is_descriptor or self.target.startswith(("/dev/", ">(")):
            return None
        return self.target


@dataclass(frozen=True, slots=True)
class SimpleCommand:
    # The words are unquoted, and start with the program. `$HOME` and `$(date)` stay as they were written.
    words: tuple[str, ...]
    # These only started the program. The outermost comes first: ("sudo", "bash", "uv run").
    wrappers: tuple[str, ...] = ()
    # These are the operators on either side: "&&", "||", "|", "|&", "&", ";" (also for a new line), or "" at an end.
    before: str = ""
    after: str = ""
    background: bool = False
    # These are its own redirections, and those of the groups that it is in.
    outputs: tuple[Redirect, ...] = ()
    heredoc: str | None = None
    # It stands in `$(…)` or `<(…)`, and is listed before the command that takes its output.
    substituted: bool = False

    @property
    def program(self) -> str:
        return base_name(self.words[0])

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.words[1:]

    @property
    def reads_pipe(self) -> bool:
        return self.before in PIPES

    @property
    def writes_pipe(self) -> bool:
        return self.after in PIPES


def skip_options(words: Sequence[str], with_value: Sequence[str] = ()) -> Sequence[str]:
    """Return the words from the first operand on. `with_value` names the options that take the next word."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        if words[at] == "--":
            return words[at + 1 :]
        if words[at] in with_value:
            at += 2
        else:
            at += 1
    return words[at:]


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def without_quoting(line: str) -> str:
    """Return what is left of a line however often a host has quoted it."""
    return _QUOTING.sub("", line)
