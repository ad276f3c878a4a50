"""A run that has learnt nothing since its first step: `lr=0.0` throughout, or a loss fixed at 0 or at chance."""

import math
import re
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line, Reading
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak

READINGS = 30  # Past a warm-up that starts at 0, and the steps that mixed precision skips.
READINGS_IN_DOUBT = 100
COMPARED = 10
_ROUNDED = re.compile(r"0\.0{2,5}")  # A small learning rate is often printed so.
_HELD_OUT = re.compile(r"(?i)\W*(?:test|e?val)")  # Scoring a model is not meant to lower its loss.
_DRIVERS = (Role.LEARNING_RATE, Role.GRADIENT)


@dataclass
class NotLearning(JobRule):
    NAME = "not_learning"
    FINDS = "a run that has learnt nothing since its first step"
    READS_ONLY_METRICS = True

    run: Streak = field(default_factory=Streak)
    first: dict[Role, float] = field(default_factory=dict)
    varied: list[Role] = field(default_factory=list)
    zeros: dict[Role, int] = field(default_factory=dict)
    rounded: bool = False
    early: list[float] = field(default_factory=list)
    late: list[float] = field(default_factory=list)
    learning: bool = False

    def read(self, line: Line, step: LineEffect) -> bool:
        if self.learning or _HELD_OUT.match(line.body):
            return False
        for reading in line.readings:
            self._note(reading)
        # A bar repeats its last loss at each redraw.
        loss = next((reading.value for reading in line.readings if reading.role is Role.LOSS), math.nan)
        if math.isfinite(loss) and not ("|" in line.body and line.layout.rates and self.late[-1:] == [loss]):
            self.run.extend(line)
            self.early, self.late = [*self.early, loss][:COMPARED], [*self.late, loss][-COMPARED:]
            self.learning = self.run.count >= 2 * COMPARED and (self._loss_fell() or not self._cause())
        return self.run.count >= 2 * COMPARED

    def _note(self, reading: Reading) -> None:
        if math.isfinite(reading.value):
            if self.first.setdefault(reading.role, reading.value) != reading.value and reading.role not in self.varied:
                self.varied.append(reading.role)
            if reading.role in _DRIVERS and not reading.value:
                self.zeros[reading.role] = self.zeros.get(reading.role, 0) + 1
                self.rounded |= bool(_ROUNDED.fullmatch(reading.printed))

    def _loss_fell(self) -> bool:
        """By more than its noise. Some trainers print a gradient norm of 0 because they do not compute one."""
        noise = sum(abs(a - b) for a, b in zip(self.late, self.late[1:], strict=False)) / COMPARED
        return (sum(self.early) - sum(self.late)) / COMPARED > 1.5 * noise

    def _cause(self) -> str:
        # A policy's loss may be 0 by construction. Then its reward or its gradient moves.
        if not {Role.LOSS, Role.ERROR, Role.SCORE, Role.GRADIENT} & set(self.varied) and _is_no_accident(self.late[-1]):
            return f"the loss has been exactly {self.late[-1]:.6g} at every step"
        if Role.LOSS in self.varied and all(_at_chance(loss, 0.002) for loss in self.late) and self.late[-1] < 5:
            return f"the loss has stayed at {self.late[-1]:.4g}, which is that of guessing"
        for role in _DRIVERS:
            if role not in self.varied and self.zeros.get(role, 0) > 1:
                return f"the {role.value} has been 0 at every step, and the loss has not fallen"
        return ""

    def findings(self, job: JobView) -> list[Finding]:
        if self.learning or self.run.count < 2 * COMPARED or not (cause := self._cause()):
            return []
        in_doubt = Role.LOSS in self.varied and (self.rounded or not self.zeros.keys() - self.varied)
        if in_doubt:
            needed = READINGS_IN_DOUBT
        else:
            needed = READINGS
        return [
            self.run.finding(kinds.NOT_LEARNING, strength(self.run.count, needed), f"nothing is being learnt: {cause}")
        ]


def _at_chance(loss: float, tolerance: float) -> bool:
    """Guessing among k classes has a loss of ln(k)."""
    return 0.5 < loss < 13 and abs(loss - math.log(round(math.exp(loss)))) < tolerance


def _is_no_accident(loss: float) -> bool:
    """A loss that is printed with few digits may only seem to stand still."""
    digits = len(f"{loss:g}".partition(".")[2])
    return loss == 0 or digits >= (4 if loss > 1 else 5) or (digits >= 3 and _at_chance(loss, 10**-digits))
