"""Reads a saved session, in our own form or a host's, as host-neutral events."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import webencodings
from pydantic import TypeAdapter
from pydantic.types import AwareDatetime, NaiveDatetime

from runtend.errors import RuntendError
from runtend.hosts.claude_code.transcript import ClaudeTranscript
from runtend.hosts.codex.transcript import CodexTranscript
from runtend.hosts.dsh.transcript import DshTranscript
from runtend.link.reading.packed import DamagedError, unpacked
from runtend.protocol.events import SESSION_EVENT_TYPES

MAX_LINE_MB = 64
_MOMENT: TypeAdapter[AwareDatetime | NaiveDatetime] = TypeAdapter(AwareDatetime | NaiveDatetime)

Event = dict[str, Any]
Translator = Callable[[dict[str, Any]], list[Event]]  # From one row. An event's `at` is in any usual form.
Skipped = Callable[[int, str], None]  # A line's number, from 1, and what is wrong with it.


@dataclass(frozen=True)
class Row:
    line: int  # From 0.
    at: float | None
    event: Event
    began: float | None = None  # Of a result: when the call was made, or the call before it ended.


def say_skipped(line: int, reason: str) -> None:
    print(f"runtend: skipped line {line}: {reason}", file=sys.stderr)


def read_transcript(source: Path | BinaryIO, skipped: Skipped = say_skipped) -> Iterator[Row]:
    """Broken lines are skipped. A file with nothing else in it is refused, and one given open is left open."""
    broken: list[tuple[int, str]] = []  # Held back until the file proves to be a transcript.
    known = unknown = False
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        for rows in _rows_by_line(file, lambda line, reason: broken.append((line, reason))):
            known = known or bool(rows)
            unknown = True
            while known and broken:
                skipped(*broken.pop(0))
            yield from rows
    if not known and (broken or unknown):
        if broken:
            cause = "; line {}: {}".format(*broken[0])
        else:
            cause = ""
        raise RuntendError(f"it has no event in a form that runtend knows{cause}")
    for line, reason in broken:
        skipped(line, reason)


def _rows_by_line(file: BinaryIO, skipped: Skipped) -> Iterator[list[Row]]:
    translate = began = None
    for line, row in _json_rows(file, skipped):
        translate = translate or _translator(row)
        try:
            if translate:
                events = translate(row)
            else:
                events = []
            yield [Row(line, _time(e.get("at")), e, began) for e in events if e.get("type") in SESSION_EVENT_TYPES]
            if events or _is_call(row):
                began = _time(row.get("timestamp") or row.get("time") or row.get("at"))
        except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
            skipped(line + 1, f"it has no {error}" if isinstance(error, KeyError) else "a field has the wrong form")


def _time(at: object) -> float | None:
    if at:
        return _MOMENT.validate_python(at).timestamp()
    return None


def _is_call(row: dict[str, Any]) -> bool:
    return row.get("type") in ("assistant", "tool/call", "response_item")


def _translator(row: dict[str, Any]) -> Translator | None:
    if row.get("type") in SESSION_EVENT_TYPES:
        return lambda row: [row]
    forms = (DshTranscript, CodexTranscript, ClaudeTranscript)
    return next((form().translate for form in forms if form.begins_with(row)), None)


def _json_rows(file: BinaryIO, skipped: Skipped) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(_lines(file)):
        if line is None:
            skipped(number + 1, f"it is over the limit of {MAX_LINE_MB} MB")
            continue
        try:
            if line.strip():
                row = json.loads(line)
            else:
                row = None
        except (ValueError, RecursionError):
            skipped(number + 1, "it is not valid JSON in UTF-8, or in UTF-16 with a byte order mark")
            continue
        if isinstance(row, dict):
            yield number, row


def _lines(file: BinaryIO) -> Iterator[str | None]:
    """None stands for a line that is too long to hold."""
    stream = unpacked(file)
    count = 0
    limit = MAX_LINE_MB << 20
    text = None
    try:
        _, encoding = webencodings.decode(stream.peek(), "utf-8")
        text = io.TextIOWrapper(stream, encoding=encoding.codec_info.name, errors="replace")
        while line := text.readline(limit):
            yield line.removeprefix("\ufeff") if len(line) < limit else None
            while len(line) == limit and not line.endswith("\n"):
                line = text.readline(limit)
            count += 1
    except DamagedError as error:
        raise RuntendError(f"after line {count}, {error}") from None
    finally:
        if text and not text.closed:
            text.detach()  # Otherwise it would close the caller's file.
