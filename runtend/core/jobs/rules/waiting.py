"""A job whose last line is a prompt, or a wait for a lock."""

from collections.abc import Iterator
from dataclasses import dataclass

from runtend.core.events import Seconds
from runtend.core.jobs.findings import Finding, Situation, Strength, strength
from runtend.core.jobs.rules.line import Line
from runtend.core.text import duration

PROMPT_S = 3
# A question that ends its line may have been answered from a pipe, which echoes nothing.
ENDED_PROMPT_S = 20
LOCK_S = 45


@dataclass
class Waiting:
    kind: str = ""
    summary: str = ""
    source: str = ""
    since: Seconds = 0
    is_prompt: bool = False

    def read(self, line: Line) -> None:
        signature = line.matches.get("prompt") or line.matches.get("wait")
        if signature:
            self.kind, self.summary, self.source, self.since = signature.kind, signature.summary, line.source, line.now
            self.is_prompt = signature.weight == "prompt"
        else:
            self.kind = ""

    def findings(self, job: Situation) -> Iterator[Finding]:
        if not self.kind or not job.alive:
            return
        waited_s = job.now - self.since
        lines = job.last_lines[-3:]
        if self.is_prompt and job.mid_line:
            if waited_s >= PROMPT_S:
                yield Finding(self.kind, Strength.CERTAIN, self.summary, self.since, lines, self.source)
        elif not job.service:
            allowed_s = max(ENDED_PROMPT_S if self.is_prompt else LOCK_S, job.quiet_for_s or 0)
            if waited_s >= allowed_s:
                summary = f"{self.summary}, and has been for {duration(waited_s)}"
                yield Finding(self.kind, strength(waited_s, 2 * allowed_s), summary, self.since, lines, self.source)
