"""What `run` was asked to do, and the words that are the same on every system."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from runtend.system.interpreter import module_command
from runtend.system.relayed_job import MARK_VARIABLE

LINK_COMMAND = module_command("runtend.hosts.terminal.run")  # It takes the descriptor on which to answer.
STDOUT = 1
STDERR = 2
BAD_USAGE = 2
READY_WITHIN_S = 10  # A link that is slower than this is taken to hang.
LINGER_S = 1.7  # We promise to outlive a job by less than 2 s.


class Options(NamedTuple):
    purpose: str = ""
    logs: Sequence[str] = ()
    quiet_for_s: float | None = None
    service: bool | None = None
    success: str | None = None
    session: str | None = None
    encoding: str = "utf-8"
    allow_stop: bool = False
    notify: bool = False
    until: str | None = None


class RunOrder(NamedTuple):
    command: Sequence[str]
    options: Options
    watch: str
    may_submit: bool = False  # The command may hand its work to a scheduler or a container engine.

    @classmethod
    def new(cls, command: Sequence[str], options: Options, *, may_submit: bool) -> "RunOrder":
        return cls(command, options, f"w-{os.urandom(4).hex()}", may_submit)

    @property
    def needs_the_link_first(self) -> bool:
        """Whether the link must see what the logs held before, may refuse `--allow-stop`, or may watch another job."""
        return bool(self.options.logs or self.options.allow_stop or self.may_submit)

    @property
    def fields(self) -> dict[str, object]:
        return {"command": self.command, "options": self.options._asdict(), "watch": self.watch, "relay": os.getpid()}

    @property
    def variables(self) -> dict[str, str]:
        if self.options.allow_stop:
            return {MARK_VARIABLE: self.watch}
        return {}


def announcement(watch: str, monitor: str) -> str:
    return f"runtend: watching as {watch}, with {monitor}"


def unwatched(reason: object) -> str:
    return f"[runtend] notice: the job runs unwatched, because {reason}"


def cannot_start(command: Sequence[str], error: OSError) -> tuple[str, int]:
    """Return the complaint and the exit status that a shell would give."""
    if command[0].isprintable():
        name = command[0]
    else:
        name = ascii(command[0])
    if isinstance(error, FileNotFoundError):
        return f"runtend: {name}: command not found", 127
    return f"runtend: {name}: {error.strerror}", 126
