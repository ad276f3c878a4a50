"""Lines that announce a failure, and what the job does after them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from runtend.core.events import Seconds
from runtend.core.jobs.findings import Finding, Situation, Strength

# The pattern, the summary, and how long the job must stay quiet afterwards.
SIGNATURES = {
    "oom": (re.compile(r"(?i)out of memory|\bMemoryError|^Killed$"), "the job ran out of memory", 0),
    "disk_full": (re.compile(r"No space left on device|quota exceeded"), "the disk is full", 0),
    "fatal_error": (re.compile(r"^\w+(?:Error|Exception): "), "the job lingers after a fatal error", 5),
    "waiting_for_input": (re.compile(r"(?i)[\[(]y/n[\])]\W*$|^\(Pdb\)$"), "the job waits for input", 5),
}
MOVED_ON_LINES = 30


@dataclass
class Hit:
    line: str
    source: str
    at: Seconds
    lines_after: int = 0


@dataclass
class Failures:
    hits: dict[str, Hit] = field(default_factory=dict)

    def read(self, source: str, line: str, now: Seconds) -> None:
        for kind, (pattern, _, quiet_s) in SIGNATURES.items():
            if pattern.search(line):
                self.hits[kind] = Hit(line, source, now)
            elif hit := self.hits.get(kind):
                hit.lines_after += 1
                if quiet_s or hit.lines_after > MOVED_ON_LINES:
                    del self.hits[kind]

    def findings(self, job: Situation) -> Iterator[Finding]:
        for kind, hit in self.hits.items():
            _, summary, quiet_s = SIGNATURES[kind]
            if not quiet_s or (job.alive and job.quiet_s >= quiet_s):
                yield Finding(kind, Strength.CERTAIN, summary, hit.at, [hit.line], hit.source)
