"""One source of a watch: raw bytes in, events out, with a flood thinned to its newest part and its faults."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from runtend.core.bounded import touch
from runtend.core.events import MAX_LINES, Gap, LinkJobEvent, Output, Seconds, SourceChanged, SourceCondition, Timestamp
from runtend.core.jobs.observations.signatures import SignatureSettings, Table, table_for
from runtend.core.jobs.withholding import Withholder
from runtend.link.csv_rows import CsvRows
from runtend.link.lines import LineReader
from runtend.link.redact import Redactor
from runtend.link.skimming import Skimmer
from runtend.link.tensorboard import EventReader, is_event_file

BURST_BYTES = 1024 * 1024
BYTES_PER_S = 256 * 1024
NEWEST_BYTES = 4096  # Read from a source even when its neighbours have spent the allowance.
PRIVATE_BYTES = 64 * 1024  # At a time. Each of these lines is parsed on the job's own machine.
SEARCHED_AT_ONCE = 64 << 20  # Of a file, so that a link's other sources get their turn.
FURTHEST_BEHIND = 1 << 30
OPENING_BYTES = 8 * 1024
KEPT_OWN_LINES = 500
EVENT_CHARS = 32_000
UNIT = 4  # Skips are whole multiples of this, so UTF-16 and UTF-32 stay aligned.


@dataclass
class Intake:
    """What the sources of one watch share: how to read, how much, and the events made so far."""

    watch: str
    redactor: Redactor
    encoding: str = "utf-8"
    success: re.Pattern[str] | None = None
    may_read: Callable[[Path], bool] = lambda _: True
    signatures: dict[str, SignatureSettings] = field(default_factory=dict)
    success_seen: bool = False
    now: Timestamp = 0
    heard_at: Timestamp = 0  # When a source last gave output.
    quiet_for_s: Seconds | None = None
    allowance: float = BURST_BYTES
    events: list[LinkJobEvent] = field(default_factory=list)
    own_lines: dict[str, bool] = field(default_factory=dict)  # What we printed, which is not the job's output.

    def table(self) -> Table:
        return table_for(self.signatures)

    def note_own(self, text: str) -> None:
        for line in LineReader(self.redactor).feed(text.encode(errors="replace") + b"\n"):
            touch(self.own_lines, line, bool, KEPT_OWN_LINES)

    def tick(self, now: Timestamp) -> None:
        elapsed: Seconds = max(now - self.now, 0)
        self.now, self.allowance = now, min(BURST_BYTES, self.allowance + elapsed * BYTES_PER_S)

    def excess(self, waiting: int, at_most: int) -> int:
        """Spend the allowance on `waiting` bytes, and say how many of the oldest must be skipped."""
        skipped = max(waiting - max(min(int(self.allowance), at_most), NEWEST_BYTES), 0) // UNIT * UNIT
        self.allowance = max(self.allowance - (waiting - skipped), 0)
        return skipped


class Feed:
    def __init__(self, intake: Intake, name: str, *, private: bool = False) -> None:
        """Of `private` output, only counters, metrics and what looks wrong get into events."""
        self._intake = intake
        self.name = intake.redactor.label(name, 1000)
        self._reader = LineReader(intake.redactor, intake.encoding)
        self._events = EventReader(intake.redactor) if is_event_file(Path(name).name) else None
        self.rows = CsvRows()
        self._withholder = Withholder(secrets.token_bytes(16)) if private and not self._events else None
        self._skimmer = self._new_skimmer()
        self._skipped: int | None = None  # Bytes that no gap has counted yet.
        self._has_begun = False
        self.is_behind = False
        self._left_at = "", False
        self._readable = True
        self.condition: SourceCondition | None = None

    def report(self, condition: SourceCondition, detail: str = "") -> None:
        if condition != self.condition or condition in ("truncated", "rotated"):
            self.condition = condition
            intake = self._intake
            intake.events.append(
                SourceChanged(watch=intake.watch, at=intake.now, source=self.name, condition=condition, detail=detail)
            )

    def opened(self) -> None:
        """The source could be read just now."""
        if self._readable and self.condition in (None, "missing", "unreadable"):
            self.report("ok")

    def failed(self, error: Exception) -> None:
        """Only the error's kind is named: its text may quote output that is not redacted yet."""
        self.report("unreadable", getattr(error, "strerror", None) or f"reading it failed with {type(error).__name__}")

    def excess(self, waiting: int) -> int:
        """How many of these bytes, from the oldest on, must be skimmed instead of read."""
        return self._intake.excess(waiting, PRIVATE_BYTES if self._withholder else BURST_BYTES)

    def catch_up(self, file: BinaryIO, start: int, end: int, *, earlier: bool = False, last: bool = False) -> int:
        """Take that part of a file. Returns how far it got, which is all the way if this is the `last` time."""
        searchable = self._readable and not (self._events or earlier)
        self.is_behind = searchable and not last and end - start > SEARCHED_AT_ONCE + BURST_BYTES
        if searchable and end - start > FURTHEST_BEHIND:
            beyond = (end - start - FURTHEST_BEHIND) // UNIT * UNIT
            self._skim_file(file, start, SEARCHED_AT_ONCE)  # A flood often begins with its cause.
            self.lose(beyond)
            start += SEARCHED_AT_ONCE + beyond
        skipped = SEARCHED_AT_ONCE if self.is_behind else self.excess(end - start)
        if searchable:
            self._skim_file(file, start, skipped)
        elif skipped:
            self.lose(skipped)
        start = file.seek(start + skipped)
        data = b"" if self.is_behind else file.read(end - start)
        self.read(data, earlier=earlier)
        return start + len(data)

    def skim(self, data: bytes) -> None:
        """Only search these bytes. It makes no event until the next `read`, so any thread may call it."""
        if not self._has_begun:
            self.begin_midway(data[:OPENING_BYTES], mid_line=False)
        self._skipped = (self._skipped or 0) + len(data)
        self._skimmer.search(data, self._intake.now)

    def lose(self, count: int) -> None:
        """These bytes were not even searched. Like `skim`, it makes no event yet."""
        self._skipped = (self._skipped or 0) + count
        self._skimmer.lose()

    def read(self, data: bytes, *, earlier: bool = False) -> None:
        with self._counted_if_lost(len(data)):
            if not self._events:
                self._skimmer.follow(data)
            self._emit_skipped()
            if not data:
                return
            self._has_begun = True
            lines = (self._events or self._reader).feed(data)
            if earlier:
                lines += self._reader.finish()
            self.emit(lines, earlier=earlier)

    def split(self, pieces: list[bytes]) -> list[tuple[list[str], bool]]:
        """For a saved log: read many pieces at once, so that the lines of each can be told at its own time."""
        return self._reader.feed_each(pieces)

    @property
    def steady(self) -> bool:
        """Whether the next event would carry nothing but lines, as they were read."""
        reader = self._reader
        if self._withholder:
            return False
        return self.condition == "ok" and self._left_at == ("", False) and reader.readable and not reader.reads_keys

    def emit(self, lines: list[str], *, earlier: bool = False, last: bool = True) -> None:
        """`last` says that the reader has read no further than these."""
        self._readable = self._reader.readable
        if self._readable:
            self.opened()
            self._emit(lines, self._reader.pending if last else "", earlier)
        else:
            self.report("unreadable", f"mostly not {self._intake.encoding}; name its encoding with --encoding")

    def begin_midway(self, opening: bytes, *, mid_line: bool) -> None:
        """Start past a file's opening bytes, which may give its byte order and its columns."""
        if self._events:
            return
        for line in LineReader(self._intake.redactor, self._intake.encoding).feed(opening):
            self.rows.read(line)
        self._reader.begin_midway(opening[:UNIT], mid_line=mid_line)
        self._skimmer.begin_midway(opening[:UNIT], mid_line=mid_line)
        self._has_begun = True

    def gap(self, count: int) -> None:
        """A count of 0 means that the size is not known."""
        self._reader.skip()
        self._events = self._events and EventReader(self._intake.redactor)
        self._intake.events.append(Gap(watch=self._intake.watch, at=self._intake.now, source=self.name, bytes=count))

    def finish(self) -> None:
        """The bytes end here. Any that follow are a new file's."""
        if self._readable:
            with self._counted_if_lost(0):
                self._emit(self._reader.finish(), "", earlier=False)
        self._reader = LineReader(self._intake.redactor, self._intake.encoding)
        self._events = self._events and EventReader(self._intake.redactor)
        self._skimmer = self._new_skimmer()
        self._has_begun = False

    def _new_skimmer(self) -> Skimmer:
        return Skimmer(self._intake.encoding, self._intake.table, self._intake.success, self.rows.unfinished)

    def _skim_file(self, file: BinaryIO, start: int, count: int) -> None:
        file.seek(start)
        while count > 0 and (data := file.read(min(count, BURST_BYTES))):
            self.skim(data)
            count -= len(data)

    def _emit_skipped(self) -> None:
        """The passages that the search found, with a gap for each stretch between them."""
        passages = self._skimmer.take()
        if self._skipped is None and not passages:
            return
        left = self._skipped or 0
        self._skipped = None
        for passage in passages:
            if passage.after:
                self.gap(min(passage.after, left))
            left = max(left - passage.after - len(passage.text), 0)
            self._emit(LineReader(self._intake.redactor).feed(bytes(passage.text)), "", earlier=False)
        if left or not passages:
            self.gap(left)
        else:
            self._reader.skip()

    @contextmanager
    def _counted_if_lost(self, size: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Whatever one source holds, the others are still read.
            self._readable = False
            self.gap(size)
            self.failed(error)

    def _emit(self, lines: list[str], pending: str, earlier: bool) -> None:
        reads_keys = self._reader.reads_keys
        if not lines and (pending, reads_keys) == self._left_at:
            return
        self._left_at = pending, reads_keys
        intake = self._intake
        if intake.own_lines:
            lines = [line for line in lines if line not in intake.own_lines]
            if not (lines or pending):
                return
        if intake.success and not intake.success_seen and not earlier:
            intake.success_seen = any(map(intake.success.search, lines))
        lines = [self.rows.read(line) for line in lines]
        pending = self.rows.unfinished(pending)
        if self._withholder:
            table = intake.table()
            lines = [self._withholder.line(line, table) for line in lines]
            pending = self._withholder.unfinished(pending, table)
        groups = list(_groups(lines))
        for group in groups:
            intake.events.append(
                Output(
                    watch=intake.watch,
                    at=intake.now,
                    source=self.name,
                    lines=group,
                    pending=pending if group is groups[-1] else "",
                    earlier=earlier,
                    reads_keys=reads_keys,
                )
            )


def _groups(lines: list[str]) -> Iterator[list[str]]:
    start = size = 0
    for index, line in enumerate(lines):
        if size + len(line) > EVENT_CHARS or index - start == MAX_LINES:
            yield lines[start:index]
            start, size = index, 0
        size += len(line)
    yield lines[start:]
