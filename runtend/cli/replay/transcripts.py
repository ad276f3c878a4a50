"""Reads a saved session, in our own form or a host's, as host-neutral events."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import webencodings
from pydantic import ValidationError

from runtend.errors import RuntendError
from runtend.hosts.host import Host
from runtend.hosts.registry import HOSTS
from runtend.hosts.transcripts.reader import Row, TranscriptReader
from runtend.hosts.transcripts.timekeeper import Timekeeper
from runtend.hosts.transcripts.times import parse_time
from runtend.link.reading.packed import DamagedError, unpacked
from runtend.link.sessions.raw_events import RawEvent, parse_event
from runtend.protocol.events import SESSION_EVENT_TYPES, Timestamp

MAX_LINE_MB = 64
_MALFORMED = (IndexError, TypeError, AttributeError, ValueError)

Skipped = Callable[[int, str], None]  # It is given a line's number, from 1, and what is wrong with the line.


class NoEventsError(RuntendError):
    """Every line of the file is sound, and none is an event."""


@dataclass(frozen=True)
class TranscriptEvent:
    line: int  # It counts from 0.
    at: Timestamp | None
    event: RawEvent


class NeutralReader(TranscriptReader):
    """Reads our own form, in which each row is an event."""

    def recognises(self, row: Row) -> bool:
        return row.get("type") in SESSION_EVENT_TYPES

    def translate(self, row: Row) -> list[RawEvent]:
        if not self.recognises(row):
            return []
        return [parse_event(row)]

    def time_of(self, row: Row) -> object:
        return row.get("at")


def say_skipped(line: int, reason: str) -> None:
    print(f"runtend: skipped line {line}: {reason}", file=sys.stderr)


def describe_invalid(error: ValidationError) -> str:
    """Return which field of an event is wrong, and how, without quoting it."""
    problem = error.errors()[0]
    path = [str(part) for part in problem["loc"]]
    if path and path[0] in SESSION_EVENT_TYPES:
        del path[0]
    return f"{'.'.join(path)}: {problem['msg']}"


def read_transcript(source: Path | BinaryIO, skipped: Skipped = say_skipped) -> Iterator[TranscriptEvent]:
    """Yield the events, and skip broken lines. A file with nothing else is refused, and one given open is left open."""
    if isinstance(source, Path):
        with source.open("rb") as file:
            yield from TranscriptPass(skipped).events(file)
    else:
        yield from TranscriptPass(skipped).events(source)


class TranscriptPass:
    """One pass over a transcript. If it is `timed`, the host's timekeeper reads each row too."""

    def __init__(self, skipped: Skipped, *, timed: bool = False) -> None:
        self.host: Host | None = None
        self.timekeeper: Timekeeper | None = None
        self._skipped = skipped
        self._timed = timed
        self._reader: TranscriptReader | None = None
        self._is_transcript = False
        self._held_back: list[tuple[int, str]] = []  # Broken lines, until the file proves to be a transcript.

    def events(self, file: BinaryIO) -> Iterator[TranscriptEvent]:
        has_rows = False
        for line, row in _json_rows(file, self._skip):
            has_rows = True
            try:
                events = self._translate(line, row)
            except ValidationError as error:
                self._confirm_transcript()
                self._skip(line + 1, describe_invalid(error))
            except KeyError as error:
                self._skip(line + 1, f"it has no {error}")
            except _MALFORMED:
                self._skip(line + 1, "a field has the wrong form")
            else:
                if events:
                    self._confirm_transcript()
                yield from events

        if self._held_back:
            line, reason = self._held_back[0]
            raise RuntendError(f"it has no event in a form that runtend knows; line {line}: {reason}")
        if has_rows and not self._is_transcript:
            raise NoEventsError("it has no event in a form that runtend knows")

    def _translate(self, line: int, row: Row) -> list[TranscriptEvent]:
        self._reader = self._reader or self._choose_reader(row)
        if not self._reader:
            return []
        if self.timekeeper:
            with suppress(KeyError, OverflowError, *_MALFORMED):  # The row's events may still be sound.
                self.timekeeper.read(line, row)

        events = self._reader.translate(row)
        if not events:
            return []
        at = parse_time(self._reader.time_of(row))
        return [TranscriptEvent(line, at, event) for event in events if isinstance(event, RawEvent)]

    def _choose_reader(self, first_row: Row) -> TranscriptReader | None:
        if NeutralReader().recognises(first_row):
            return NeutralReader()
        for host in HOSTS:
            reader = host.transcript_reader()
            if reader.recognises(first_row):
                self.host = host
                if self._timed:
                    self.timekeeper = reader.timekeeper()
                return reader
        return None

    def _confirm_transcript(self) -> None:
        self._is_transcript = True
        for line, reason in self._held_back:
            self._skipped(line, reason)
        self._held_back = []

    def _skip(self, line: int, reason: str) -> None:
        if self._is_transcript:
            self._skipped(line, reason)
        else:
            self._held_back.append((line, reason))


def _json_rows(file: BinaryIO, skipped: Skipped) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(_lines(file)):
        if line is None:
            skipped(number + 1, f"it is over the limit of {MAX_LINE_MB} MB")
            continue
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            skipped(number + 1, "it is not valid JSON in UTF-8, or in UTF-16 with a byte order mark")
            continue
        if isinstance(row, dict):
            yield number, row


def _lines(file: BinaryIO) -> Iterator[str | None]:
    """Yield each line, or None for one that is too long to hold."""
    stream = unpacked(file)
    limit = MAX_LINE_MB * 1024 * 1024
    count = 0
    text = None
    try:
        _, encoding = webencodings.decode(stream.peek(), "utf-8")
        text = io.TextIOWrapper(stream, encoding=encoding.codec_info.name, errors="replace")
        while line := text.readline(limit):
            if len(line) < limit:
                yield line.removeprefix("\ufeff")
            else:
                yield None
            while len(line) == limit and not line.endswith("\n"):
                line = text.readline(limit)
            count += 1
    except DamagedError as error:
        raise RuntendError(f"after line {count}, {error}") from None
    finally:
        if text and not text.closed:
            text.detach()  # Otherwise it would close the caller's file.
