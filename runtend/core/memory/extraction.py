"""Finds lessons in a session as it goes: an obstacle that repeated, then the steps up to the same check's success."""

import hashlib
import re
from dataclasses import dataclass, field

from runtend.core.events import Timestamp
from runtend.core.jobs.summary import JobSummary
from runtend.core.memory.lessons import Lesson
from runtend.core.memory.words import clue
from runtend.core.sessions.calls import Call, written_files
from runtend.core.sessions.steps import Step
from runtend.core.text import brief

KEPT_TROUBLES = 6
KEPT_LESSONS = 20
MOST_STEPS = 6  # After more changes than this, nobody can say which one helped.
REPEATS = 2
ALIKE = 0.6

_TOKEN = re.compile(r"[\w./-]+")
_NOT_THE_CHECK = re.compile(r"^cd \S+ && |\s*2>&1|\s*\|\s*(?:tail|head|tee)\b.*$")


@dataclass
class Trouble:
    error: str
    clue: str
    check: str
    times: int = 1
    watch: str = ""
    # Since it last failed in this way. What merely ran counts only if nothing is known to have been changed.
    changes: list[str] = field(default_factory=list)
    ran: list[str] = field(default_factory=list)


@dataclass
class Extraction:
    troubles: list[Trouble] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)  # Not harvested yet.

    def step(self, step: Step, call: Call, exit_code: int | None) -> None:
        # An edit that did not apply teaches nothing about the project.
        if (step.refused and not call.runs) or not (self.troubles or step.clue):
            return
        if step.changed_files:
            self._changed(call)
        if step.runs and (check := _check(call.text)):
            self._ran(check, step, call, exit_code)

    def _ran(self, check: str, step: Step, call: Call, exit_code: int | None) -> None:
        if step.blocked:
            if step.clue:
                self._failed(Trouble(step.said, step.clue, check))
        elif solved := [trouble for trouble in self.troubles if _same_check(trouble.check, check)]:
            if (exit_code == 0 or step.passed) and not call.backgrounds:
                said = f": {step.said}" if step.passed and step.said else ""
                self._solved(solved, check, f"`{brief(check, 120)}` succeeded{said}", step.at)
        elif call.sets_up and not call.edits:
            self._changed(call)
        elif not call.edits:
            for trouble in self.troubles:
                trouble.ran = [*trouble.ran, brief(call.text, 200)][-3:]

    def job(self, job: JobSummary, now: Timestamp) -> None:
        check = _check(job.command)
        known = [trouble for trouble in self.troubles if trouble.watch == job.watch]
        if job.state == "trouble" and not known:
            self._failed(Trouble(f"{job.detail}: {job.error}", clue(job.error), check, REPEATS, job.watch))
        elif job.state == "running":
            self._solved(known, check, "the job recovered", now)
        elif job.succeeded:
            solved = [trouble for trouble in self.troubles if _same_check(trouble.check, check)]
            self._solved(solved, check, f"`{brief(check, 120)}` ended with exit status 0", now)

    def _changed(self, call: Call) -> None:
        if call.shell:
            rewritten = written_files(call.text[:300].partition("\n")[0])
        else:
            rewritten = [call.path] if call.new and not call.old else []
        change = _describe(call, rewritten)
        for trouble in list(self.troubles):
            if any(_file_name(path) in trouble.check for path in rewritten):
                self.troubles.remove(trouble)  # The check itself was written anew, so it is no longer the same.
            elif change not in trouble.changes:
                trouble.changes = [*trouble.changes, change][: MOST_STEPS + 1]

    def _failed(self, trouble: Trouble) -> None:
        same = [before for before in self.troubles if before.clue and before.clue == trouble.clue]
        trouble.times += sum(before.times for before in same)
        self.troubles = [*(before for before in self.troubles if before not in same), trouble][-KEPT_TROUBLES:]

    def _solved(self, troubles: list[Trouble], check: str, evidence: str, at: Timestamp) -> None:
        for trouble in troubles:
            self.troubles.remove(trouble)
            reworded = f"ran `{brief(check, 150)}` instead of `{brief(trouble.check, 100)}`"
            steps = (trouble.changes or trouble.ran) + [reworded] * (check != trouble.check)
            if trouble.times >= REPEATS and 0 < len(steps) <= MOST_STEPS:  # With no steps, it was only flaky.
                name = hashlib.sha256(repr((trouble.clue or trouble.error, steps)).encode()).hexdigest()[:10]
                lesson = Lesson(
                    id=name, obstacle=trouble.error, steps=steps, evidence=evidence, clue=trouble.clue, at=at
                )
                self.lessons = [*self.lessons, lesson][-KEPT_LESSONS:]


def _check(command: str) -> str:
    """A command that prepares and then checks is known by its last line."""
    return brief(_NOT_THE_CHECK.sub("", command.strip().rpartition("\n")[2]), 300)


def _same_check(failed: str, now: str) -> bool:
    """It may be reworded, but a different check proves nothing."""
    before, after = (set(_TOKEN.findall(text)) for text in (failed, now))
    return bool(before) and (before <= after or len(before & after) >= ALIKE * len(before | after))


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _describe(call: Call, rewritten: list[str]) -> str:
    if not call.old:
        content = call.new or call.text.partition("\n")[2]
        if rewritten and content:
            return f"wrote {_file_name(rewritten[0])}: {brief(content, 130)}"
        return brief(call.text.strip().replace("\n", "; "), 200)
    old, new = ([line.strip() for line in text.splitlines()] for text in (call.old, call.new))
    removed = brief(" ".join(line for line in old if line not in new), 90)
    added = brief(" ".join(line for line in new if line not in old), 130)
    parts = [f"removed `{removed}`"] * bool(removed) + [f"added `{added}`"] * bool(added)
    return f"in {_file_name(call.path)}, {' and '.join(parts) or 'changed the layout'}"
