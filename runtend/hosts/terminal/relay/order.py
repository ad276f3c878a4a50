"""What `run` was asked to do, and the words that are the same on every system."""

import os
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from runtend.system.interpreter import module_command

# In a stoppable job's environment, where it also finds the children that have lost their parent.
MARK_VARIABLE = "RUNTEND_STOPPABLE"
LINK_COMMAND = module_command("runtend.hosts.terminal.run")  # It takes the descriptor on which to answer.
STDOUT = 1
STDERR = 2
BAD_USAGE = 2
READY_WITHIN_S = 10  # A link that is slower than this is taken to hang.
LINGER_S = 1.7  # Under the 2 s that we may outlive a job.

_DATA_FILE = re.compile(r"(?i)\.(?:[ct]sv|(?:nd)?jsonl?|xml|ya?ml|sql|dump|env|pem|key|tar|t?gz|zip|zst|xz|bz2)$")
_MAY_SUBMIT = re.compile(r"sbatch|(?:docker|podman)\b.*\brun\b", re.DOTALL)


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


class Output(NamedTuple):
    name: str
    descriptors: list[int]  # Both, if they lead to one place.
    kind: Literal["terminal", "pipe", "socket", "null", "file"]
    # Of a file:
    path: str = ""
    way_in: str = ""  # A path by which another process can open it.
    start: int = 0
    writers: Sequence[int] = ()  # Copies of the job's descriptors, whose positions show which bytes are the job's.

    @property
    def holds_data(self) -> bool:
        """By its name. It has standard error too only by accident, as `nohup job > users.csv` brings about."""
        return bool(_DATA_FILE.search(self.path))


class Order(NamedTuple):
    command: Sequence[str]
    options: Options
    watch: str

    @classmethod
    def new(cls, command: Sequence[str], options: Options) -> "Order":
        return cls(command, options, f"w-{os.urandom(4).hex()}")

    @property
    def needs_the_link_first(self) -> bool:
        """It must see what the logs held before, may refuse `--allow-stop`, or may watch another job than this."""
        return bool(self.options.logs or self.options.allow_stop or _MAY_SUBMIT.search(" ".join(self.command)))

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
    """The complaint and the exit status that a shell would give."""
    if command[0].isprintable():
        name = command[0]
    else:
        name = ascii(command[0])
    if isinstance(error, FileNotFoundError):
        return f"runtend: {name}: command not found", 127
    return f"runtend: {name}: {error.strerror}", 126
