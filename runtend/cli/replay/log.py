"""Runs a saved log through the link's reader and the digest's fold, on a simulated clock."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase

from runtend.cli.replay.timestamps import LogClock
from runtend.compat import possessive_re as re
from runtend.detect.jobs.decide import decide
from runtend.detect.jobs.fold import apply, apply_line
from runtend.detect.jobs.state import CALM_S, Watch
from runtend.detect.jobs.urgency import looks_wrong
from runtend.link.processes.exit_status import killing_signal
from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import Intake
from runtend.link.sending.pace import heartbeat_interval
from runtend.protocol.checks import Check
from runtend.protocol.events import Ended, Heartbeat, Output, Seconds, Started, Timestamp
from runtend.protocol.messages import Message
from runtend.protocol.settings import Settings
from runtend.text.signatures import table_for

SILENT_S = 120
PIECE = 64 * 1024
# Up to what may be a line end. UTF-16 and UTF-32 pad theirs with zero bytes.
_LINE = re.compile(rb"[^\r\n]*+(?:\r\0{0,3}\n|[\r\n])\0{0,3}|[^\r\n]++")

Checker = Callable[[Watch, Timestamp], Check | Seconds]


@dataclass(frozen=True)
class Replayed:
    message: Message
    offset: int
    at: Seconds


class LogReplay:
    """It makes the events that a link would, and decides where the digest would."""

    def __init__(
        self,
        spec: Started,
        intake: Intake,
        settings: Settings,
        checker: Checker | None = None,
        source: str = "log",
        clock: LogClock | None = None,
        *,
        private: bool = False,
    ) -> None:
        self.watch = Watch.begin(spec)
        self.offset = 0
        self._intake = intake
        self._settings = settings
        self._checker = checker
        self._clock = clock
        self._feed = Feed(intake, source, private=private)
        self._check_due = settings.watch.first_check_s
        self._now = self._last_output = self._last_event = self._calm_until = self._decided_at = 0.0
        self._made: list[Replayed] = []

    def run(self, file: BufferedIOBase, exit_code: int | None = None) -> Iterator[Replayed]:
        """A line a second, or at the log's own times. Then that exit status, or two minutes alive and silent."""
        for pieces in _lines(file):
            self._read(pieces)
            yield from self._take()
        if exit_code is None:
            self._wait(self._now + SILENT_S)
        else:
            self._intake.now = self._now
            self._feed.finish()
            end = {"how": "exited", "exit_code": exit_code, "signal": killing_signal(exit_code)}
            self._intake.events.append(Ended.model_validate({"watch": self._intake.watch, "at": self._now, **end}))
            self._digest(self._now)
        yield from self._take()

    def _read(self, pieces: list[bytes]) -> None:
        feed = self._feed
        table = table_for(self._settings.signatures)
        split = self._feed.split(pieces)
        steady = feed.steady
        for number, (lines, ends) in enumerate(split, 1):
            if self._clock and lines:
                now = self._now = self._clock.read(lines[0])
            else:
                now = self._now = self._now
            if now - self._last_event > heartbeat_interval(0, alert=True):
                self._wait(now)
            self.offset += len(pieces[number - 1])
            if steady and len(lines) == 1 and number < len(split):  # Nearly every line, and so worth a shorter way.
                apply_line(self.watch, now, feed.name, feed.rows.read(lines[0]), table)
                self._last_output = now
                self._digested(now)
            else:
                self._intake.now = now
                feed.emit(lines, last=number == len(split))
                self._digest(now)
                steady = feed.steady
            self._now += ends and not self._clock

    def _wait(self, until: Timestamp) -> None:
        pending = "".join(source.pending for source in self.watch.sources.values())
        interval = partial(
            heartbeat_interval, alert=looks_wrong(self.watch.tail.lines, pending) or self.watch.reads_keys
        )
        while (beat := self._last_event + interval(self._last_event - self._last_output)) < until:
            self._last_event = beat
            if beat >= self._calm_until:
                self._intake.events.append(Heartbeat(watch=self._intake.watch, at=beat))
                self._digest(beat)

    def _digest(self, now: Timestamp) -> None:
        events = self._intake.events
        self._intake.events = []
        for event in events:
            apply(self.watch, event, self._settings)
            if isinstance(event, Output):
                self._last_output = now
        if events:
            self._digested(now)

    def _digested(self, now: Timestamp) -> None:
        # Output that leaves a watch calm has begun no finding, so there is nothing to decide.
        may_ask = self._checker and now >= min(self._check_due, self._decided_at + CALM_S)
        if not (calm := self.watch.calm) or may_ask or self._last_output != now:
            self._decide(now)
            calm = self.watch.calm
        self._last_event = now
        if calm:
            self._calm_until = now + CALM_S
        else:
            self._calm_until = 0

    def _decide(self, now: Timestamp) -> None:
        out = decide(self.watch, self._settings, "act")
        self._decided_at = now
        self._made += [Replayed(message, self.offset, now) for message in out.send]
        if self._checker and (out.check_now or now >= self._check_due):
            check = self._checker(self.watch, now)
            self._check_due = now + (check.verdict.next_check_s if isinstance(check, Check) else check)
            if isinstance(check, Check):
                apply(self.watch, check.verdict, self._settings)
                self._made += [Replayed(m, self.offset, now) for m in decide(self.watch, self._settings, "act").send]

    def _take(self) -> list[Replayed]:
        made = self._made
        self._made = []
        return made


def _lines(file: BufferedIOBase) -> Iterator[list[bytes]]:
    rest = b""
    while piece := file.read1(PIECE):
        *lines, rest = _LINE.findall(rest + piece)  # The last may go on in the next piece.
        if len(rest) >= PIECE:
            lines = [*lines, rest]
            rest = b""
        yield lines
    yield [rest]
