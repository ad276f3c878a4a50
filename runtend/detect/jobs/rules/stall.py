"""Output that flows while nothing in it is new: a bar that is only redrawn, or a status block that repeats."""

import re
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.observations.names import Role
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.protocol.events import Seconds
from runtend.text.display import duration
from runtend.text.output.stand_ins import has_stand_in

# Lines with nothing new in them.
FEW = 5
MANY = 50
LONGEST_BLOCK = 64
SOME_WORK = 10
REDRAWN_S = 60
REPEATED_S = 120
LIKE_SILENCE_S = 600
# A block that says so is polling, an idle server, or one task of many that each print the same.
_GOES_ON = re.compile(
    r"(?i)(?<!\b0 )(?<!not )\b(?:running|in.?progress|still \w+ing|idle)\b(?!\W{1,3}0\b| time| for \d+:)|GET /"
    r"|\b(?:stat(?:e|us)|phase)\W{1,4}(?!pend|wait)[a-z]+ing\b| R +[\d-]+:\d\d"
    r"|[a-z] (?:completed?|finished|done|passed)\.?$|Warning: "
)
_BATCH = re.compile(r"(?i)\b(?:processed|indexed|imported|inserted|copied|wrote) [1-9]\d* [a-z]")
BATCH_SIZES = 3  # One size may be a total that is stuck. Several are a worker's batches.
_OF_WORK = re.compile(r"(?i)progress|processed|remaining|complete|done|stage|\d%")


@dataclass
class Stall(JobRule):
    NAME = "stall"
    FINDS = "output that keeps coming with nothing new in it"
    EXPECTS_PROGRESS = True

    last_new: str = ""
    source: str = ""
    kind: int = 0
    updates: int = 0  # New lines in a row of that one kind.
    # Of the lines since:
    redraws: int = 0
    block: list[int] = field(default_factory=list)  # The substance of each different one.
    block_repeats: int = 0  # Lines since the block last grew. A model's summary, printed twice, keeps growing.
    goes_on: bool = False
    batches: int = 0

    def read(self, line: Line, step: LineEffect) -> bool:
        if step.new:
            self.last_new = line.text
            self.source = line.source
            self.kind, self.updates = line.kind.id, self.updates + 1 if line.kind.id == self.kind else 0
            if self.block:
                self.redraws = 0
                self.block = []
                self.block_repeats = 0
                self.goes_on = False
                self.batches = 0
            return False
        self.redraws += line.position is not None
        self.updates *= line.kind.id == self.kind
        if step.substance in self.block:
            self.block_repeats += 1
        else:
            self.block = [*self.block, step.substance][-LONGEST_BLOCK:]
            self.block_repeats = 0
            self.batches += bool(_BATCH.search(line.body))
            self.goes_on |= bool(_GOES_ON.search(line.body)) or _has_nothing_to_do(line) or self.batches >= BATCH_SIZES
            self.goes_on |= has_stand_in(line.body)  # It may have said so.
        return 2 * step.stale_s >= REDRAWN_S

    def findings(self, job: JobView) -> list[Finding]:
        progress = job.progress
        if progress.repeats < FEW or not (floor_s := self._floor_s(job)):
            return []
        if progress.latest:
            usual_gap = progress.latest.usual_gap
        else:
            usual_gap = 0
        allowed_s = max(floor_s, 20 * usual_gap, 3 * progress.longest_repeat_s, 2 * (job.spec.quiet_for_s or 0))
        stalled_s = job.clock - job.quiet_s - progress.new_at
        if 2 * stalled_s < allowed_s:
            return []
        summary = f"output keeps coming, but nothing has advanced for {duration(stalled_s)}"
        lines = list(dict.fromkeys([self.last_new, *job.last_lines(3)]))
        return [
            Finding(kinds.PROGRESS_STALL, strength(stalled_s, allowed_s), summary, lines, progress.new_at, self.source)
        ]

    def _floor_s(self, job: JobView) -> Seconds | None:
        counter = job.progress.latest
        under_way = bool(counter and counter.unfinished and counter.advances > 1)
        if under_way and self.redraws >= FEW:
            return REDRAWN_S
        # One line again and again is polling, unless it counts work and used to move.
        is_status = len(self.block) > 1 or (self.updates >= FEW and _OF_WORK.search(self.last_new))
        if is_status and self.block_repeats >= MANY and job.progress.work >= SOME_WORK and not self.goes_on:
            return REPEATED_S
        # A bar that has not begun, or heartbeats in a phase that counts nothing, say as little as silence does.
        in_the_middle = counter and counter.unfinished and (under_way or self.redraws >= FEW)
        if in_the_middle and not self.goes_on:
            return LIKE_SILENCE_S
        return None


def _has_nothing_to_do(line: Line) -> bool:
    backlog = {reading.name: reading.value for reading in line.readings if reading.role is Role.BACKLOG}
    return bool(backlog.keys() - {"running", "active"}) and not any(backlog.values())
