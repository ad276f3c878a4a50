"""A job that waits for keys which nobody will press: a prompt, a menu, a pager, an editor or a watch mode."""

import re
from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import LineEffect
from runtend.detect.jobs.rules.rule import PAUSE_S, JobRule, JobView
from runtend.text.display import duration

OPEN_LINE_S = 10
ENDED_LINE_S = 20  # A question that ends its line may have been answered from a pipe, which echoes nothing.
FOREGROUND_S = 6  # An agent that waits for the job cannot have answered.
MENU_LINES = 14
# Any wording, on a line left open: a question, a field that offers a default, a pager or an interpreter.
_QUESTION = re.compile(
    r"(?:[\w\])'\"] ?[?？]|[a-z)] \[(?![\d/ ]*\d\])[^\[\]]{0,60}\] ?:|[a-z]: \([^()]{1,60}\)|^\? .+"
    r"|--More--\S{0,6}|\(END\)|^:|^lines \d+-\d+.*|^(?:(?:\S+ )?[\w\[][\w.:@/~()\[\]-]{0,60}(?<!-)=?[>#$]|>)|^#\?"
    r"|(?i:^(?:your )?(?:choice|selection|option)) ?:)$"
)
_MENU = re.compile(
    r"(?:^[?◆] [^\n]+|\?[^\n]{0,60}|\b(?i:select|choose|pick)\b[^\n]*)"  # The question,
    r"(?=(?:\n[^\n]*)*?\n[ │]*[❯›>▸▶→●◉] )"  # one marked choice among them,
    r"(?=(?:\n[^\n]*)*?\n[ │]*[^\s│❯›>▸▶→])"  # one that is not,
    r"(?:\n(?:[ │└❯›>▸▶→●○◉◯(]|\[[ x]\])[^\n]*){2,}\Z"  # and nothing but choices to the end.
    r"|^\? (?:.*\n)+?(?:[ ❯]*[◯◉☐☒] .*\n?){2,}\Z",  # Or boxes to tick.
    re.MULTILINE,
)
_MEANT_TO_STAY = re.compile(r"(?i)watch|\bserv|\bdev\b")


@dataclass
class Prompt(JobRule):
    NAME = "prompt"
    FINDS = "a job that waits at a prompt, a menu, a pager or an editor"

    # Of the signature that the last line matched, if any:
    name: str = ""
    kind: str = ""
    summary: str = ""
    source: str = ""

    def read(self, line: Line, step: LineEffect) -> bool:
        if prompt := line.matches.prompt:
            self.name = prompt.name
            self.kind = prompt.kind
            self.summary = prompt.summary
        else:
            self.name = ""
        self.source = line.source
        return False  # On a line left open the watch is alert anyway, and any other must stand for long.

    def findings(self, job: JobView) -> list[Finding]:
        if (quiet_s := job.quiet_s) < PAUSE_S or not job.alive:
            return []
        if self.name and self.name != "watch_mode" and job.mid_line:
            return [
                Finding(self.kind, Strength.CERTAIN, self.summary, job.last_lines(3), job.clock - quiet_s, self.source)
            ]
        allowed_s = max(OPEN_LINE_S if job.mid_line else ENDED_LINE_S, job.spec.quiet_for_s or 0)
        if job.spec.foreground and (sample := job.current_sample) and not sample.busy:
            allowed_s = FOREGROUND_S
        if job.is_service or quiet_s < allowed_s or not (summary := self._waits_for(job)):
            return []
        if self.name:
            kind = self.kind
        else:
            kind = kinds.WAITING_FOR_INPUT
        summary = f"{summary}, and has been for {duration(quiet_s)}"
        return [
            Finding(kind, strength(quiet_s, 2 * allowed_s), summary, job.last_lines(), job.clock - quiet_s, self.source)
        ]

    def _waits_for(self, job: JobView) -> str:
        if self.name:
            asked_for = self.name == "watch_mode" and _MEANT_TO_STAY.search(f"{job.spec.purpose} {job.spec.command}")
            if asked_for and not job.spec.foreground:
                return ""
            return self.summary
        if job.reads_keys:
            return "a full-screen or interactive program is waiting for keys"
        lines = [line[-200:] for line in job.last_lines(MENU_LINES)]
        if job.mid_line and lines and _QUESTION.search(lines[-1].strip()):
            return "the job seems to be waiting for an answer"
        if _MENU.search("\n".join(lines)):
            return "the job is waiting for a choice from a menu"
        return ""
