"""What each source implements: a job that runs elsewhere, and that a scheduler or an engine can be asked about."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from runtend.errors import RuntendError
from runtend.protocol.events import Ended, Scheduled, Seconds, Timestamp
from runtend.system.home import Home
from runtend.text.display import brief

ANSWER_WITHIN_S = 30


@dataclass(frozen=True)
class End:
    """How a remote job has ended."""

    how: Literal["exited", "interrupted", "vanished", "detached"]
    exit_code: int | None = None
    signal: str | None = None
    words: str = ""  # They complete "the job …", where the exit status does not say enough.

    def as_event(self, watch: str, at: Timestamp) -> Ended:
        return Ended(watch=watch, at=at, how=self.how, exit_code=self.exit_code, signal=self.signal, words=self.words)


class RemoteJob(ABC):
    """One job of a source. A subclass gives at least its `name` and the three abstract methods."""

    LOOK_EVERY_S: ClassVar[Seconds] = 3
    CAN_BE_STOPPED: ClassVar[bool] = False  # If so, `--allow-stop` may be given, and the class implements `stop`.
    STREAMS_OUTPUT: ClassVar[bool] = False  # If so, it calls `write_output`. Otherwise it names files in `logs`.
    # If so, an agent's watch stays open for when its session is resumed. Only `logs` are then read on from their place.
    OUTLASTS_SESSION: ClassVar[bool] = True

    def __init__(self, job_id: str, home: Home, folder: Path = Path()) -> None:
        """Ask nothing here: an agent's link makes the job while its other sessions wait.

        `folder` is where the job was submitted, or where `runtend watch` runs.
        """
        self.id = job_id
        self.home = home
        self.folder = folder
        self.name = job_id  # For messages, as in "Slurm job 12".
        self.command = ""
        self.is_service = False  # If so, its silence is no news.
        self.logs: list[str] = []  # A look may change this list in place.
        self.submitted_at: Timestamp = 0  # A log that was last written before this is an earlier job's.
        self.write_output: Callable[[bytes], None] = lambda _: None
        self.is_gone = False  # `identify` sets this if only the job's end is left to tell.

    @classmethod
    @abstractmethod
    def is_submitted_by(cls, command: str) -> bool:
        """Return whether this shell command line submits a job of this source."""

    @classmethod
    @abstractmethod
    def submitted_ids(cls, command: str, output: str) -> list[str]:
        """Return the ids of the jobs that such a command has submitted, going by what it has printed."""

    @classmethod
    def submitter_waits(cls, command: str) -> bool:
        """Return whether such a command returns only when its job has ended."""
        return False

    @classmethod
    def submitter_sees_it_through(cls, command: str) -> bool:
        """Return whether the same line goes on to await or end its job, so that an agent needs no word of it."""
        return False

    @classmethod
    def parse_id(cls, text: str) -> str:
        """Return the id for what was given to `runtend watch`, or raise `ValueError`."""
        return text

    def identify(self) -> None:
        """Find the job for a person who has asked for its watch, or raise `RuntendError` to refuse that.

        It may improve `name`, `command` and `is_service`. It is not called for a job that an agent has submitted.
        """
        self.look()

    @abstractmethod
    def look(self) -> Scheduled | End:
        """Return the job's state or its end, or raise `RuntendError`. This may be slow: it has a thread of its own."""

    def stop(self) -> None:
        """End the job, or raise `RuntendError`."""
        raise RuntendError(f"runtend cannot stop {self.name}")

    def close(self) -> None:
        """End whatever the looks have started. The job itself goes on."""
        return


def ask(command: Sequence[str], environ: Mapping[str, str] | None = None) -> str:
    """Run one of a scheduler's commands and return what it prints, or raise `RuntendError`."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            env=environ,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=ANSWER_WITHIN_S,
        )
    except FileNotFoundError:
        raise RuntendError(f"found no `{command[0]}` on PATH") from None
    except (OSError, subprocess.TimeoutExpired):
        raise RuntendError(f"`{command[0]}` does not answer") from None
    if done.returncode:
        raise RuntendError(f"`{command[0]}` failed: {brief(done.stderr or done.stdout, 200)}")
    return done.stdout
