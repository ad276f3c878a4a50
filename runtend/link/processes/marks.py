"""Recognises a job's processes by a variable in their environment, where the system shows that."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import NamedTuple

import psutil

from runtend.system.process import PSUTIL_ERRORS

Mark = tuple[str, str]  # A variable and its value, which only the job's processes have.


class ShellVariables(NamedTuple):
    """Those that a host gives to each of its agent's commands."""

    session: str  # It holds the session's id.
    command: str  # If its MCP servers or hooks have the other too, they lack this one.

    def session_in(self, environment: Mapping[str, str]) -> str:
        """Return the id of the session whose command has this environment, or an empty text."""
        if self.command and self.command not in environment:
            return ""
        return environment.get(self.session, "")


def everyone() -> Iterator[psutil.Process]:
    pids = []
    with suppress(*PSUTIL_ERRORS):
        pids = psutil.pids()
    for pid in pids:
        with suppress(*PSUTIL_ERRORS):
            yield psutil.Process(pid)


def environment_of(process: psutil.Process) -> dict[str, str]:
    with suppress(*PSUTIL_ERRORS):
        return process.environ()
    return {}


def has_mark(process: psutil.Process, mark: Mark) -> bool:
    variable, value = mark
    return environment_of(process).get(variable) == value


def hides_its_environment(process: psutil.Process) -> bool:
    """macOS gives no error and no variables for its own programs, such as zsh, bash, tee and sleep."""
    return "PATH" not in environment_of(process)


def hidden_ancestors(process: psutil.Process) -> Iterator[psutil.Process]:
    """Yield the ancestors that may carry its mark without showing it, from its parent outwards."""
    with suppress(*PSUTIL_ERRORS):
        yield from takewhile(hides_its_environment, process.parents())


def outermost_hidden(process: psutil.Process) -> psutil.Process:
    """Return the outermost of the shells that have started it in its own session, or else the process itself."""
    outermost = process
    with suppress(*PSUTIL_ERRORS, AttributeError):  # Windows has no sessions.
        for ancestor in hidden_ancestors(process):
            if ancestor.pid <= 1 or os.getsid(ancestor.pid) != os.getsid(process.pid):
                break
            outermost = ancestor
    return outermost


def has_lost_its_parent(process: psutil.Process) -> bool:
    """Whoever adopts an orphan is in another session. That says nothing of a process that has begun its own."""
    with suppress(*PSUTIL_ERRORS, AttributeError):
        return os.getsid(process.ppid()) != os.getsid(process.pid)
    return False


def command_line(process: psutil.Process) -> list[str]:
    with suppress(*PSUTIL_ERRORS):
        return process.cmdline()
    return []


def is_relay(process: psutil.Process) -> bool:
    """Return whether the process is a `runtend run`."""
    pairs = pairwise(command_line(process)[:4])
    return any(word.removesuffix(".exe").endswith("runtend") and following == "run" for word, following in pairs)
