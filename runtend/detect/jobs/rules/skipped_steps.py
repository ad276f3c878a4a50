"""Finds a trainer that skips every step.

Mixed precision skips a few steps to find its loss scale. If it skips them all, the weights never change, although
the steps are still counted.

Example, many times in a row:

    Gradient overflow. Skipping step, loss scaler 0 reducing loss scale to 1.0
"""

import re
from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, first_to_fail

SUSPECT_SKIPS = 25
PERSISTENT_SKIPS = 35
STEPS_THAT_END_IT = 3
KEPT_WRITERS = 16
READ_CHARS = 600

_HINT = "kip"  # Every line of a job comes here, and few contain this, which spares the others the pattern.
_SKIP = re.compile(
    r"(?i)(?:overflow|\bnan\b|\binf\b|non-finite).{0,60}skip"
    r"|skip\w{0,4} (?:\w{1,12} ){0,2}(?:step|update|batch|iteration)\b.{0,60}(?:overflow|nan|inf)"
    r"|^(?!.*loss: ).*skipped iterations: +[1-9]"  # Megatron leaves out the loss if it skipped them all.
)
_SCALE_FALLS = re.compile(r"reducing .{0,20}to:? (?:[2-9]|\d\d)")  # A scale of 1 falls no further.


@dataclass
class SkippedSteps(JobRule):
    NAME = "skipped_steps"
    FINDS = "a trainer that skips every step"

    skips: dict[str, Streak] = field(default_factory=dict)  # By writer.
    steps_since: int = 0  # Since the last skip.

    def read(self, line: Line, effect: LineEffect) -> bool:
        if _HINT in line.body and _SKIP.search(line.body, 0, READ_CHARS):
            self._note_skip(line, effect)
        elif self.skips and effect.move is Move.ADVANCED:
            self.steps_since += 1
            if self.steps_since >= STEPS_THAT_END_IT:
                self.skips.clear()
        return bool(self.skips)

    def _note_skip(self, line: Line, effect: LineEffect) -> None:
        skips = touch(self.skips, line.writer, Streak, KEPT_WRITERS)
        # Each rank says that it lowers the scale, so the same words with no step between are about the same skip.
        is_an_echo = not effect.new and not self.steps_since and _SCALE_FALLS.search(line.body)
        if not is_an_echo:
            skips.extend(line)
        self.steps_since = 0

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for skips in self.skips.values():
            if skips.count >= SUSPECT_SKIPS:
                summary = f"the last {skips.count} steps were all skipped, so nothing is being learnt"
                found.append(skips.finding(kinds.STEPS_SKIPPED, strength(skips.count, PERSISTENT_SKIPS), summary))
        return first_to_fail(found)
