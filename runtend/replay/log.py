"""Runs a saved log through the link's reader and the digest's fold, on a simulated clock."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from runtend.core.events import Seconds, Started, Timestamp
from runtend.core.jobs.checks import Check
from runtend.core.jobs.decide import decide
from runtend.core.jobs.fold import apply
from runtend.core.jobs.state import Watch
from runtend.core.messages import Message
from runtend.core.settings import Settings
from runtend.link.feed import Intake
from runtend.link.watch import LinkWatch

SILENT_S = 120
PIECE = 64 * 1024

Checker = Callable[[Watch, Timestamp], Check | Seconds]


@dataclass(frozen=True)
class Replayed:
    message: Message
    offset: int


class LogReplay:
    def __init__(
        self, spec: Started, intake: Intake, settings: Settings, checker: Checker | None = None, source: str = "log"
    ) -> None:
        self.watch = Watch.begin(spec)
        self.offset = 0
        self._settings = settings
        self._checker = checker
        self._check_due = settings.watch.first_check_s
        self._link = LinkWatch(intake, now=0)
        self._pipe = self._link.add_pipe(source)
        self._link.start(spec)
        self._now = 0

    def run(self, file: BinaryIO) -> Iterator[Replayed]:
        """A line a second, then two minutes alive and silent."""
        # Latin-1 maps bytes to characters one to one, so this only finds line ends. The link decodes.
        lines = io.TextIOWrapper(file, encoding="latin-1", newline="")
        while line := lines.readline(PIECE):
            yield from self.read(line.encode("latin-1"))
        for second in range(SILENT_S + 1):
            yield from self._look(self._now + second)

    def read(self, line: bytes) -> Iterator[Replayed]:
        self.offset += len(line)
        self._pipe.write(line)
        yield from self._look(self._now)
        self._now += line.endswith((b"\n", b"\r"))

    def _look(self, now: Timestamp) -> Iterator[Replayed]:
        for event in self._link.poll(now):
            apply(self.watch, event, self._settings)
        yield from self._decide(now)
        if self._checker and now >= self._check_due:
            check = self._checker(self.watch, now)
            self._check_due = now + (check.verdict.next_check_s if isinstance(check, Check) else check)
            if isinstance(check, Check):
                apply(self.watch, check.verdict, self._settings)
                yield from self._decide(now)

    def _decide(self, now: Timestamp) -> Iterator[Replayed]:
        out = decide(self.watch, self._settings, "act")
        if out.check_now:
            self._check_due = now
        return (Replayed(message, self.offset) for message in out.send)
