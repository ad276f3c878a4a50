"""What both `replay` commands do with their files: read each in turn, and print its messages."""

import io
import json
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from runtend.cli.replay.screen import ReplayScreen
from runtend.errors import RuntendError, UsageError
from runtend.protocol.messages import Message
from runtend.text.display import UNTRUSTED, printable, quote

STDIN = "-"
CAUSE_WIDTH = 300

Warn = Callable[[str], None]
# A replay takes a file's name and content, and gives each message with its position in the file. If the job has
# failed, it ends with the cause, as text.
Replay = Callable[[str, BinaryIO, Warn], Iterable[tuple[Message, int] | str]]


class EmptyError(Exception):
    """A replay raises this at the end of a file that had nothing to judge, which is not the same as no problem."""


@dataclass(frozen=True)
class Position:
    """How a message's position in its file is shown."""

    field: str  # Its name in JSON.
    sentence: str  # It goes in place of this sentence's `{}`.


def replay_files(names: list[str], replay: Replay, position: Position, as_json: bool) -> None:
    """Replay each file. One that cannot be read fails the command, once the others have been read."""
    if names.count(STDIN) > 1:
        raise UsageError("standard input can be read only once")

    failures = []
    with ReplayScreen(sum(map(_size, names))) as screen:
        printer = _Printer(screen, position, as_json, has_several_files=len(names) > 1)
        for name in names:
            try:
                _replay_file(name, replay, printer)
            except EmptyError:
                printer.warn(name, "it is empty, so there was nothing to judge")
            except RuntendError as error:
                failures.append(error)
                if printer.has_several_files:
                    printer.warn(name, str(error))
    if failures:
        raise _summed_up(failures, names)


@dataclass(frozen=True)
class _Printer:
    screen: ReplayScreen
    position: Position
    as_json: bool
    has_several_files: bool

    def message(self, name: str, message: Message, place: int) -> None:
        if self.as_json:
            fields = message.model_dump(include={"kind", "cause", "summary", "evidence"})
            self.screen.show(json.dumps({"file": name, **fields, self.position.field: place}))
            return

        # A message's last line says how to ask a live monitor for more, so the position takes its place.
        body = message.text.rpartition("\n")[0]
        footer = self._named_if_needed(name, self.position.sentence.format(place))
        self.screen.show(f"{body}\n{footer}\n")

    def cause(self, name: str, cause: str) -> None:
        """It is no message, so it goes to stderr."""
        title = self._named_if_needed(name, "Why it failed")
        self.screen.warn("\n".join([f"{title}. {UNTRUSTED}", *quote(cause.split("\n"), CAUSE_WIDTH)]))

    def no_message(self, name: str) -> None:
        if not self.as_json:
            self.screen.warn(self._named_if_needed(name, "no problem seen"))

    def warn(self, name: str, text: str) -> None:
        self.screen.warn(_named(name, text))

    def _named_if_needed(self, name: str, text: str) -> str:
        if self.has_several_files:
            return _named(name, text)
        return text


def _replay_file(name: str, replay: Replay, printer: _Printer) -> None:
    has_told = False
    with _open(name) as file:
        for told in replay(name, printer.screen.counted(file), partial(printer.warn, name)):
            if isinstance(told, str):
                printer.cause(name, told)
            else:
                printer.message(name, *told)
            has_told = True
    if not has_told:
        printer.no_message(name)


def _summed_up(failures: list[RuntendError], names: list[str]) -> RuntendError:
    if len(names) > 1:
        summary = f"{len(failures)} of {len(names)} files could not be read"
    else:
        summary = _named(names[0], str(failures[0]))

    if any(isinstance(error, UsageError) for error in failures):
        return UsageError(summary)
    return RuntendError(summary)


def _open(name: str) -> AbstractContextManager[BinaryIO]:
    if name == STDIN:
        if not sys.stdin:
            raise UsageError("it is closed")
        # A second buffer fills itself, so the first bytes tell the format however slowly a pipe brings them.
        return nullcontext(io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer)))

    try:
        return Path(name).open("rb")
    except OSError as error:
        raise UsageError(error.strerror) from None


def _named(name: str, text: str) -> str:
    """Put the file's name before the text."""
    if name == STDIN:
        return f"standard input: {text}"
    shown = printable(name.encode(errors="replace").decode())
    return f"{shown}: {text}"


def _size(name: str) -> int:
    if name == STDIN:
        return 0
    try:
        return Path(name).stat().st_size
    except OSError:
        return 0
