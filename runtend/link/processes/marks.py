"""Recognises a job's processes by a variable in their environment, where the system shows that."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, takewhile

import psutil

from runtend.system.process import PSUTIL_ERRORS

Mark = tuple[str, str]  # A variable and its value, which only the job's processes have.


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


def command_line(process: psutil.Process) -> list[str]:
    with suppress(*PSUTIL_ERRORS):
        return process.cmdline()
    return []


def is_relay(process: psutil.Process) -> bool:
    """Return whether the process is a `runtend run`."""
    pairs = pairwise(command_line(process)[:4])
    return any(word.removesuffix(".exe").endswith("runtend") and following == "run" for word, following in pairs)
