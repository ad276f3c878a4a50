"""Finds a run that has learnt nothing since its first step, where the output also shows why.

Such a run looks busy to its end, and leaves the model as it was. A loss that merely falls slowly is not enough: it
must be frozen or at chance, or else the learning rate or the gradient must always have been 0.

Example:

    step 10 loss=2.3026 lr=0.0
    step 20 loss=2.3031 lr=0.0
    step 30 loss=2.3019 lr=0.0
"""

import math
import re
from dataclasses import dataclass, field
from itertools import pairwise

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line, Reading
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak

COMPARED = 10  # The first and the latest this many losses are compared.
SUSPECT_READINGS = 2 * COMPARED
PERSISTENT_READINGS = 30  # This outlasts a warm-up that starts at 0, and the steps that mixed precision skips.
PERSISTENT_READINGS_IN_DOUBT = 100
FALL_OVER_NOISE = 1.5

# Guessing among k classes has a loss of ln(k). These bounds allow for two classes, and for a large vocabulary.
LOWEST_CHANCE = 0.5
HIGHEST_CHANCE = 13
NEAR_CHANCE = 0.002
CHANCES_BLUR_FROM = 5  # From here on they lie so close together that any loss is near one.

# A loss that is printed with fewer decimals than this may only seem to stand still.
DECIMALS_ABOVE_1 = 4
DECIMALS_UP_TO_1 = 5
DECIMALS_AT_CHANCE = 3

_ROUNDED = re.compile(r"0\.0{2,5}")  # A small learning rate is often printed so.
_HELD_OUT = re.compile(r"(?i)\W*(?:test|e?val)")  # Scoring a model is not meant to lower its loss.
_DRIVERS = (Role.LEARNING_RATE, Role.GRADIENT)  # With either at 0, the weights cannot change.
# A policy's loss may be 0 by construction. Then its reward or its gradient moves.
_SIGNS_OF_LIFE = (Role.LOSS, Role.ERROR, Role.SCORE, Role.GRADIENT)


@dataclass
class NotLearning(JobRule):
    NAME = "not_learning"
    FINDS = "a run that has learnt nothing since its first step"
    READS_ONLY_METRICS = True

    run: Streak = field(default_factory=Streak)  # Every line with a loss so far.
    first_losses: list[float] = field(default_factory=list)
    last_losses: list[float] = field(default_factory=list)
    first_values: dict[Role, float] = field(default_factory=dict)
    varied: list[Role] = field(default_factory=list)  # Those that have had another value since.
    zeros: dict[Role, int] = field(default_factory=dict)  # How often each driver has been 0.
    rounded: bool = False  # One of those zeros may have been a small number.
    cleared: bool = False  # The run has shown that it can learn, so this rule is done with it.

    def read(self, line: Line, effect: LineEffect) -> bool:
        if self.cleared or _HELD_OUT.match(line.body):
            return False
        for reading in line.readings:
            if math.isfinite(reading.value):
                self._note_reading(reading)

        loss = _first_loss(line)
        if math.isfinite(loss) and not self._is_redrawn(line, loss):
            self._note_loss(line, loss)
        return self.run.count >= SUSPECT_READINGS

    def _note_reading(self, reading: Reading) -> None:
        first_value = self.first_values.setdefault(reading.role, reading.value)
        if reading.value != first_value and reading.role not in self.varied:
            self.varied.append(reading.role)

        if reading.role in _DRIVERS and reading.value == 0:
            self.zeros[reading.role] = self.zeros.get(reading.role, 0) + 1
            if _ROUNDED.fullmatch(reading.printed):
                self.rounded = True

    def _is_redrawn(self, line: Line, loss: float) -> bool:
        """A progress bar repeats its last loss at each redraw."""
        is_a_bar = "|" in line.body and bool(line.layout.rates)
        return is_a_bar and self.last_losses[-1:] == [loss]

    def _note_loss(self, line: Line, loss: float) -> None:
        self.run.extend(line)
        if len(self.first_losses) < COMPARED:
            self.first_losses.append(loss)
        self.last_losses = [*self.last_losses, loss][-COMPARED:]

        if self.run.count >= SUSPECT_READINGS:
            # Some trainers print a gradient norm of 0 because they do not compute one, so a fall outranks a cause.
            self.cleared = self._loss_fell() or not self._cause()

    def _loss_fell(self) -> bool:
        """Return whether the loss has fallen by more than its noise."""
        noise = sum(abs(loss - next_loss) for loss, next_loss in pairwise(self.last_losses)) / COMPARED
        fall = (sum(self.first_losses) - sum(self.last_losses)) / COMPARED
        return fall > FALL_OVER_NOISE * noise

    def _cause(self) -> str | None:
        """Return the words for why nothing is being learnt, if the output shows that."""
        loss = self.last_losses[-1]
        is_frozen = not any(role in self.varied for role in _SIGNS_OF_LIFE)
        if is_frozen and _is_printed_exactly_enough(loss):
            return f"the loss has been exactly {loss:.6g} at every step"

        stays_at_chance = all(_is_at_chance(each, NEAR_CHANCE) for each in self.last_losses)
        if stays_at_chance and Role.LOSS in self.varied and loss < CHANCES_BLUR_FROM:
            return f"the loss has stayed at {loss:.4g}, which is that of guessing"

        for role in _DRIVERS:
            if role not in self.varied and self.zeros.get(role, 0) > 1:
                return f"the {role.value} has been 0 at every step, and the loss has not fallen"
        return None

    def findings(self, job: JobView) -> list[Finding]:
        if self.cleared or self.run.count < SUSPECT_READINGS:
            return []
        cause = self._cause()
        if not cause:
            return []
        how_sure = strength(self.run.count, self._readings_needed())
        return [self.run.finding(kinds.NOT_LEARNING, how_sure, f"nothing is being learnt: {cause}")]

    def _readings_needed(self) -> int:
        """A loss that varies leaves doubt, unless a driver has always been exactly 0."""
        has_a_dead_driver = not self.rounded and any(role not in self.varied for role in self.zeros)
        if Role.LOSS in self.varied and not has_a_dead_driver:
            return PERSISTENT_READINGS_IN_DOUBT
        return PERSISTENT_READINGS


def _first_loss(line: Line) -> float:
    """Return the first loss in a line, or NaN if it has none."""
    for reading in line.readings:
        if reading.role is Role.LOSS:
            return reading.value
    return math.nan


def _is_at_chance(loss: float, tolerance: float) -> bool:
    if not LOWEST_CHANCE < loss < HIGHEST_CHANCE:
        return False
    classes = round(math.exp(loss))
    return abs(loss - math.log(classes)) < tolerance


def _is_printed_exactly_enough(loss: float) -> bool:
    """Return whether a loss that always reads the same must really be the same."""
    _, _, fraction = f"{loss:g}".partition(".")
    decimals = len(fraction)
    if loss == 0 or decimals >= DECIMALS_UP_TO_1:
        return True
    if loss > 1 and decimals >= DECIMALS_ABOVE_1:
        return True
    return decimals >= DECIMALS_AT_CHANCE and _is_at_chance(loss, 10**-decimals)
