"""Runs a saved log through the link's reader and the digest's fold, on a simulated clock."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from runtend.core.events import Started
from runtend.core.jobs.decide import decide
from runtend.core.jobs.fold import apply
from runtend.core.jobs.state import Watch
from runtend.core.messages import Message
from runtend.core.settings import Settings
from runtend.link.feed import Intake
from runtend.link.watch import LinkWatch

SILENT_S = 120
PIECE = 64 * 1024


@dataclass(frozen=True)
class Replayed:
    message: Message
    offset: int


def replay_log(file: BinaryIO, name: str, spec: Started, intake: Intake, settings: Settings) -> Iterator[Replayed]:
    """A line a second, then two minutes alive and silent."""
    link = LinkWatch(intake, now=0)
    pipe = link.add_pipe(name)
    link.start(spec)
    watch = Watch.begin(spec)
    now = offset = 0

    def look(at: float) -> Iterator[Replayed]:
        if events := link.poll(at):
            for event in events:
                apply(watch, event, settings)
            yield from (Replayed(message, offset) for message in decide(watch).send)

    # Latin-1 maps bytes to characters one to one, so this only finds line ends. The link decodes.
    lines = io.TextIOWrapper(file, encoding="latin-1", newline="")
    while line := lines.readline(PIECE):
        offset += len(line)
        pipe.write(line.encode("latin-1"))
        yield from look(now)
        now += line.endswith(("\n", "\r"))
    for second in range(1, SILENT_S + 1):
        yield from look(now + second)
