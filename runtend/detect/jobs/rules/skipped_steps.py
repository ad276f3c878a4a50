"""A trainer that skips every step: `Gradient overflow. Skipping step`. A few are how it finds its loss scale."""

import re
from dataclasses import dataclass, field

from runtend.detect.bounded import touch
from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect, Move
from runtend.detect.jobs.rules.rule import JobRule, JobView, Streak, first_to_fail

SUSPECT = 25
LASTING = 35
STEPS_THAT_END_IT = 3
KEPT_WRITERS = 16
_SKIP = re.compile(
    r"(?i)(?:overflow|\bnan\b|\binf\b|non-finite).{0,60}skip"
    r"|skip\w{0,4} (?:\w{1,12} ){0,2}(?:step|update|batch|iteration)\b.{0,60}(?:overflow|nan|inf)"
    r"|^(?!.*loss: ).*skipped iterations: +[1-9]"  # Megatron leaves out the loss if it skipped them all.
)
_SCALE_FALLS = re.compile(r"reducing .{0,20}to:? (?:[2-9]|\d\d)")


@dataclass
class SkippedSteps(JobRule):
    NAME = "skipped_steps"
    FINDS = "a trainer that skips every step"

    skips: dict[str, Streak] = field(default_factory=dict)  # By writer.
    steps_since: int = 0

    def read(self, line: Line, step: LineEffect) -> bool:
        if "kip" in line.body and _SKIP.search(line.body, 0, 600):
            skips = touch(self.skips, line.writer, Streak, KEPT_WRITERS)
            # Each rank says that it halves the scale, and a scale of 1 is not halved any more.
            if step.new or self.steps_since or not _SCALE_FALLS.search(line.body):
                skips.extend(line)
            self.steps_since = 0
        elif self.skips and step.move is Move.ADVANCED:
            self.steps_since += 1
            if self.steps_since >= STEPS_THAT_END_IT:
                self.skips.clear()
        return bool(self.skips)

    def findings(self, job: JobView) -> list[Finding]:
        found = []
        for skips in self.skips.values():
            if skips.count >= SUSPECT:
                summary = f"the last {skips.count} steps were all skipped, so nothing is being learnt"
                found.append(skips.finding(kinds.STEPS_SKIPPED, strength(skips.count, LASTING), summary))
        return first_to_fail(found)
