"""What both `replay` commands do with their files: read each in turn, and print its messages."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from runtend.errors import RuntendError, UsageError
from runtend.protocol.messages import Message
from runtend.text.display import printable

STDIN = "-"
BAR_FROM_BYTES = 2_000_000

Warn = Callable[[str], None]
# From a file's name and content to its messages, each with its position.
Replay = Callable[[str, BinaryIO, Warn], Iterable[tuple[Message, int]]]


class EmptyError(Exception):
    """A replay raises this at the end of a file that had nothing to judge, which is not the same as no problem."""


@dataclass(frozen=True)
class Position:
    field: str
    sentence: str


def replay_files(names: list[str], replay: Replay, position: Position, as_json: bool) -> None:
    """A file that cannot be read fails the command, once the others have been read."""
    if names.count(STDIN) > 1:
        raise UsageError("standard input can be read only once")
    several = len(names) > 1
    failures = []
    with _Screen(sum(map(_size, names))) as screen:
        for name in names:
            try:
                _replay_file(name, replay, position, screen, as_json=as_json, several=several)
            except EmptyError:
                screen.warn(name, "it is empty, so there was nothing to judge")
            except RuntendError as error:
                failures.append(error)
                if several:
                    screen.warn(name, str(error))
    if failures:
        if any(isinstance(error, UsageError) for error in failures):
            kind = UsageError
        else:
            kind = RuntendError
        summary = f"{len(failures)} of {len(names)} files could not be read"
        raise kind(summary if several else f"{_shown(names[0])}: {failures[0]}")


def _replay_file(
    name: str, replay: Replay, position: Position, screen: "_Screen", *, as_json: bool, several: bool
) -> None:
    quiet = True
    with _opened(name) as file:
        for message, place in replay(name, screen.counted(file), lambda text: screen.warn(name, text)):
            quiet = False
            if as_json:
                fields = message.model_dump(include={"kind", "cause", "summary", "evidence"})
                screen.print(json.dumps({"file": name, **fields, position.field: place}), sys.stdout)
            else:
                body = message.text.rpartition("\n")[0]
                if several:
                    where = f"{_shown(name)}: "
                else:
                    where = ""
                screen.print(f"{body}\n{where}{position.sentence.format(place)}\n", sys.stdout)
    if quiet and not as_json:
        screen.warn(name if several else None, "no problem seen")


@contextmanager
def _opened(name: str) -> Iterator[BinaryIO]:
    if name == STDIN:
        if not sys.stdin:
            raise UsageError("it is closed")
        # A second buffer fills itself, so the first bytes tell the format however slowly a pipe brings them.
        yield io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
        return
    try:
        file = Path(name).open("rb")  # noqa: SIM115
    except OSError as error:
        raise UsageError(error.strerror) from None
    with file:
        yield file


def _shown(name: str) -> str:
    if name == STDIN:
        return "standard input"
    return printable(name.encode(errors="replace").decode())


def _size(name: str) -> int:
    with suppress(OSError):
        if name == STDIN:
            return 0
        return Path(name).stat().st_size
    return 0


class _Screen:
    """Prints, with a progress bar below where there is much to read and standard error is a terminal."""

    def __init__(self, total_bytes: int) -> None:
        self._bar = None
        if total_bytes >= BAR_FROM_BYTES and sys.stderr.isatty() and find_spec("rich"):  # The link alone has none.
            from rich.console import Console
            from rich.progress import Progress

            # Redirected, standard output would end up on the bar's stream.
            self._bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._task = self._bar.add_task("Replaying", total=total_bytes)

    def __enter__(self) -> "_Screen":
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def counted(self, file: BinaryIO) -> BinaryIO:
        if not self._bar:
            return file
        return io.BufferedReader(cast(io.RawIOBase, self._bar.wrap_file(file, task_id=self._task)))

    def print(self, text: str, stream: TextIO) -> None:
        if self._bar and stream.isatty():
            self._bar.console.out(text, highlight=False)
        else:
            print(text, file=stream, flush=True)

    def warn(self, name: str | None, text: str) -> None:
        self.print(f"runtend: {_shown(name)}: {text}" if name else f"runtend: {text}", sys.stderr)
