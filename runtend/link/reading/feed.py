"""One source of a watch: raw bytes in, events out, with a flood thinned to its newest part and its faults."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from runtend.detect.jobs.withholding import Withholder
from runtend.link.reading.csv_rows import CsvRows
from runtend.link.reading.intake import BURST_BYTES, UNIT, Intake
from runtend.link.reading.lines import LineReader
from runtend.link.reading.skimming import Skimmer
from runtend.link.reading.tensorboard import EventReader, is_event_file
from runtend.protocol.events import MAX_LINES, Gap, Output, SourceChanged, SourceCondition
from runtend.text.output.stand_ins import stand_in

PRIVATE_BYTES = 64 * 1024  # At a time. Each of these lines is parsed on the job's own machine.
OPENING_BYTES = 8 * 1024
EVENT_CHARS = 32_000


class Feed:
    def __init__(self, intake: Intake, name: str, *, private: bool = False) -> None:
        """Of `private` output, only counters, metrics and what looks wrong get into events."""
        self._intake = intake
        self.name = intake.redactor.label(name, 1000)
        self._reader = LineReader(intake.redactor, intake.encoding)
        if is_event_file(Path(name).name):
            self._events = EventReader(intake.redactor)
        else:
            self._events = None
        self.rows = CsvRows()
        if private and not self._events:
            self._withholder = Withholder(secrets.token_bytes(16))
        else:
            self._withholder = None
        self._skimmer = self._new_skimmer()
        self._skipped: int | None = None  # Bytes that no gap has counted yet.
        self._has_begun = False
        self._is_binary = False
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

    @property
    def is_searchable(self) -> bool:
        return self._readable and not (self._events or self._is_binary)

    def skim(self, data: bytes) -> None:
        """Only search these bytes. It makes no event until the next `read`, so any thread may call it."""
        if not self._has_begun:
            self.begin_midway(data[:OPENING_BYTES], mid_line=False)
        self._skipped = (self._skipped or 0) + len(data)
        if not self._holds_binary_data(data):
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
            if self._holds_binary_data(data):
                self.opened()
                self._send([stand_in(secrets.randbits(24), [])], "", earlier)  # It only shows that the work goes on.
                return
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
        if self._readable and not self._is_binary:
            with self._counted_if_lost(0):
                self._emit(self._reader.finish(), "", earlier=False)
        self._reader = LineReader(self._intake.redactor, self._intake.encoding)
        self._events = self._events and EventReader(self._intake.redactor)
        self._skimmer = self._new_skimmer()
        self._has_begun = False

    def _holds_binary_data(self, data: bytes) -> bool:
        """As an archive does. That is no fault in output that nobody was to read, and nor is any log inside it."""
        if self._withholder and not self._is_binary:
            self._is_binary = bytes(8) in data or not self._reader.readable
        return self._is_binary

    def _new_skimmer(self) -> Skimmer:
        return Skimmer(self._intake.encoding, self._intake.table, self._intake.success, self.rows.unfinished)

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
        self._send(lines, pending, earlier)

    def _send(self, lines: list[str], pending: str, earlier: bool) -> None:
        intake = self._intake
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
                    reads_keys=self._reader.reads_keys,
                )
            )


def _groups(lines: list[str]) -> Iterator[list[str]]:
    start = size = 0
    for index, line in enumerate(lines):
        if size + len(line) > EVENT_CHARS or index - start == MAX_LINES:
            yield lines[start:index]
            start = index
            size = 0
        size += len(line)
    yield lines[start:]
