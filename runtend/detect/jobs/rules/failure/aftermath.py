"""What a job has done since its latest failure, which tells at its end whether it got over that."""

from dataclasses import dataclass

from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.protocol.events import Seconds

SIGNS_OF_WORK = 3
APART_S = 1  # A closing summary comes all at once, so new lines are signs of work only if they are this far apart.


@dataclass(slots=True)
class Aftermath:
    last_sign_at: Seconds = 0
    signs: int = 0
    all_well: bool = False  # The job has said so, as a test suite that passes does.

    def read(self, line: Line, effect: LineEffect) -> None:
        comes_later = line.now - self.last_sign_at >= APART_S
        if effect.move is Move.ADVANCED or (effect.new and comes_later):
            self.signs += 1
            self.last_sign_at = line.now
        if line.matches.handled:
            self.all_well = True

    @property
    def got_over(self) -> bool:
        return self.all_well or self.signs >= SIGNS_OF_WORK
