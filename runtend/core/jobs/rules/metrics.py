"""A loss that has stopped being a number."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from runtend.core.events import Seconds
from runtend.core.jobs.findings import Finding, Situation, Strength

_LOSS = re.compile(r"(?i)\bloss['\"]?\s?[=:]?\s*(-?(?:nan|inf)\b|-?\d+\.?\d*(?:e[-+]?\d+)?)")
LASTING = 3


@dataclass
class Metrics:
    bad: int = 0
    good: int = 0
    since: Seconds = 0
    source: str = ""
    lines: list[str] = field(default_factory=list)

    def read(self, source: str, line: str, now: Seconds) -> None:
        if not (found := _LOSS.search(line)):
            return
        if math.isfinite(float(found[1])):
            self.good += 1
            if self.bad < LASTING or self.good >= LASTING:
                self.bad, self.lines = 0, [line]
            return
        if not self.bad:
            self.since, self.source = now, source
        self.bad, self.good = self.bad + 1, 0
        self.lines = [*self.lines, line][:4]

    def findings(self, job: Situation) -> Iterator[Finding]:
        if self.bad >= LASTING:
            summary = "the loss is no longer finite"
            yield Finding("nan_loss", Strength.CERTAIN, summary, self.since, self.lines, self.source)
