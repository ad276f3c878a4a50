"""What a job has done since its latest failure, which tells at its end whether it got over that."""

from dataclasses import dataclass

from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.protocol.events import Seconds

SIGNS_OF_WORK = 3


@dataclass(slots=True)
class Aftermath:
    heard_at: Seconds = 0
    signs: int = 0
    all_well: bool = False  # The job has said so, as a test suite that passes does.

    def read(self, line: Line, step: LineEffect) -> None:
        """A summary comes all at once, so lines are a sign of work only if they count on, or come over time."""
        if step.move is Move.ADVANCED or (step.new and line.now - self.heard_at >= 1):
            self.signs += 1
            self.heard_at = line.now
        if line.matches.recovery and line.matches.recovery.kind != "ending":
            self.all_well = True

    @property
    def got_over(self) -> bool:
        return self.all_well or self.signs >= SIGNS_OF_WORK
