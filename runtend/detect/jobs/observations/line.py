"""One line of output, with all that the rules need of it."""

import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

from runtend.detect.jobs.kinds import names_no_cause
from runtend.detect.jobs.observations.kinds import Kind, Kinds
from runtend.detect.jobs.observations.layout import (
    NUMBER,
    Amount,
    CounterLayout,
    Layout,
    Value,
    layout_of,
    substance_of,
)
from runtend.detect.jobs.observations.names import Role, role_of
from runtend.protocol.events import Seconds
from runtend.text.bounded import touch
from runtend.text.display import clip
from runtend.text.signatures import Matches, Signature, Table
from runtend.text.stand_ins import for_a_reader

OWN_OUTPUT = ("stdout", "stderr", "output")
READ_CHARS = 1000
QUOTED_CHARS = 300
KEPT_HEADERS = KEPT_TALLIES = 8
RISES = 6  # The sizes of batches seldom rise this often in a row.


class Reading(NamedTuple):
    series: str  # Its writer and its name.
    name: str
    role: Role
    value: float
    printed: str


class Position(NamedTuple):
    key: str
    values: list[float]
    done: float | None  # The share of the whole, where the line gives one.
    total: float
    layout: CounterLayout


@dataclass(slots=True)
class Line:
    source: str
    writer: str  # A file, and a rank within it. A job's stdout and stderr are one writer.
    now: Seconds
    text: str  # Short enough to quote.
    body: str  # Without timestamps and tags.
    kind: Kind
    matches: Matches
    position: Position | None
    readings: list[Reading]
    loss: str | None  # As printed, if one of the readings is the loss.
    layout: Layout
    numbers: list[str]

    @property
    def cause(self) -> Signature | None:
        """The gravest failure that names a cause, such as a full disk."""
        for signature in self.matches.failures:
            if not names_no_cause(signature.kind):
                return signature
        return None

    @property
    def rates(self) -> list[float]:
        """In units a second."""
        amounts = [_amount(rate, self.numbers) for rate in self.layout.rates]
        return [-1 / amount if amount < 0 else amount for amount in amounts]

    def substance(self) -> int:
        """The same for lines that differ only in times, rates and gauges, and for complaints, in counts and ids."""
        complaint = self.matches.alarming
        words, places = substance_of(self.layout.body, complaint=complaint)
        numbers = [self.numbers[place] for place in places if place < len(self.numbers)]
        if complaint:
            numbers = [number for number in numbers if len(number) < 5 and number.isdecimal()]
        return zlib.crc32(" ".join(numbers).encode(), words)


@dataclass
class LineParser:
    kinds: Kinds = field(default_factory=Kinds)
    headers: dict[str, list[str]] = field(default_factory=dict)  # By source: the columns of its latest table.
    tallies: dict[str, list[float]] = field(default_factory=dict)  # The latest values, since each last fell.

    def parse(self, source: str, text: str, now: Seconds, table: Table) -> Line:
        layout, numbers, body = split_line(text)
        if source in OWN_OUTPUT:
            writer = ""
        else:
            writer = source
        if layout.rank is not None:
            writer = f"{writer}#{numbers[layout.rank][:8]}"
        numbers = numbers[layout.prefix_numbers :]
        matches = table.match(body, text)
        # "Attempt 3/10" counts failures, not work.
        if layout.counter and not matches.waits:
            position = _position(layout.counter, writer, numbers)
        else:
            position = None
        if position and position.layout.tally and (matches.alarming or not self._is_running_total(position)):
            position = None
        named = layout.readings
        if layout.columns:
            touch(self.headers, source, list, KEPT_HEADERS)[:] = layout.columns
        elif layout.cells and not named and source in self.headers:
            named = _row(self.headers[source], layout.cells)
        readings = []
        loss = None
        for name, role, (place, lead) in named:
            if place is None:
                printed = lead
            else:
                printed = lead + numbers[place].replace(",", "")
            readings.append(Reading(f"{writer} {name}", name, role, _float(printed), printed))
            if role is Role.LOSS:
                loss = printed
        kind = self.kinds.learn(layout.words)
        return Line(
            source,
            writer,
            now,
            clip(for_a_reader(text), QUOTED_CHARS),
            body,
            kind,
            matches,
            position,
            readings,
            loss,
            layout,
            numbers,
        )

    def _is_running_total(self, position: Position) -> bool:
        values = touch(self.tallies, position.key, list, KEPT_TALLIES)
        value = position.values[0]
        if values[-1:] == [value]:
            return False
        if values[-1:] < [value]:
            values[:] = [*values[-RISES:], value]
        else:
            values[:] = [value]
        return len(values) > RISES


def split_line(text: str) -> tuple[Layout, list[str], str]:
    """A line's layout, its numbers, and its body."""
    parts = NUMBER.split(text[:READ_CHARS])
    layout = layout_of("0".join(parts[::2]))
    numbers = parts[1::2]
    return layout, numbers, text[layout.prefix_length + len("".join(numbers[: layout.prefix_numbers])) :]


def _float(printed: str) -> float:
    try:
        return float(printed)
    except ValueError:  # Such as `.1.5`.
        return float(printed.replace(".", "", 1))


def _amount(amount: Amount, numbers: list[str]) -> float:
    return min(float(numbers[amount.place].replace(",", "")), 1e100) * amount.scale


def _position(counter: CounterLayout, writer: str, numbers: list[str]) -> Position:
    done = None
    total = 0.0
    if counter.share:
        part, whole = counter.share
        if whole:
            total = _amount(whole, numbers)
        else:
            total = 100
        if total:
            done = _amount(part, numbers) / total
        else:
            done = None
    return Position(
        f"{writer} {counter.name}", [_amount(place, numbers) for place in counter.places], done, total, counter
    )


def _row(header: list[str], cells: tuple[Value | None, ...]) -> tuple[tuple[str, Role, Value], ...]:
    filled = [(name, cell) for name, cell in zip(header, cells, strict=False) if cell]
    if len(cells) < len(header) or 2 * len(filled) <= len(header):
        return ()
    return tuple((name, role, cell) for name, cell in filled if (role := role_of(name)))
