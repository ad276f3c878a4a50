"""A job whose last line is a prompt, or a wait for a lock."""

import re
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
QUESTION_S = 10

# Any wording, on a line left open: a question, a field that offers a default, a pager or an interpreter.
_QUESTION = re.compile(
    r"(?:[\w\])'\"] ?[?？]|[a-z)] \[(?![\d/ ]*\d\])[^\[\]]{0,60}\] ?:|[a-z]: \([^()]{1,60}\)"
    r"|--More--\S{0,6}|\(END\)|^\w{2,20}>)$"
)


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
        if not job.alive:
            return
        if not self.kind:
            yield from _open_question(job)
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


def _open_question(job: Situation) -> Iterator[Finding]:
    allowed_s = max(QUESTION_S, job.quiet_for_s or 0)
    if job.service or not job.mid_line or job.quiet_s < allowed_s:
        return
    if job.last_lines and _QUESTION.search(job.last_lines[-1].rstrip()[-100:]):
        how_sure = strength(job.quiet_s, 2 * allowed_s)
        summary = "the job seems to be waiting for an answer"
        yield Finding("waiting_for_input", how_sure, summary, job.last_output, job.last_lines[-3:])
