"""Finds lessons in a session as it goes: an obstacle that repeated, then the steps up to the same check's success."""

import hashlib
from dataclasses import dataclass, field

from runtend.detect.job_summary import JobSummary
from runtend.detect.memory.proof import check_of, is_same_check, shows_a_healthy_run
from runtend.detect.sessions.observations.steps import Step
from runtend.protocol.events import Timestamp, ToolResult
from runtend.protocol.lessons import Lesson
from runtend.text.calls import Call
from runtend.text.commands import leaves_work_running, written_files
from runtend.text.display import brief
from runtend.text.normalising.words import clue
from runtend.text.output.running import says_it_goes_on

KEPT_TROUBLES = 6
KEPT_LESSONS = 20
KEPT_RAN = 3
MOST_STEPS = 6  # After more changes than this, nobody can say which one helped.
REPEATS = 2  # An error that was met only once is not worth a lesson.
LINES_READ = 40


@dataclass
class Trouble:
    """An error that a check has met, and what has been done since."""

    error: str
    clue: str
    check: str
    times: int = 1
    watch: str = ""
    # These were done since it last failed in this way. What merely ran counts only if nothing is known to have changed.
    changes: list[str] = field(default_factory=list)
    ran: list[str] = field(default_factory=list)
    awaits_result: bool = False  # Its job held the agent up, so the check's next result is of that same run.
    recovered: bool = False  # Its job runs on in health. What is done now is no part of the fix.


@dataclass
class Extraction:
    troubles: list[Trouble] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)  # They have not been harvested yet.

    def step(self, step: Step, call: Call, result: ToolResult, *, has_exit_codes: bool) -> None:
        """Take in a step. Where the host `has_exit_codes`, a result that lacks one is of an unfinished command."""
        if not (self.troubles or step.clue):
            return
        if step.outcome.refused and not call.runs:
            return  # An edit that did not apply teaches nothing about the project.

        check = ""
        if step.runs:
            check = check_of(call.text)
        # A check may write files, but it is not its own fix.
        if step.changed_files and (call.edits or not self._of_check(check)):
            self._changed(call)
        if check:
            self._checked(check, step, call, result, has_exit_codes)

    def _checked(self, check: str, step: Step, call: Call, result: ToolResult, has_exit_codes: bool) -> None:
        """Take in a run of a check, which may solve its troubles, repeat them, or be a step towards a fix."""
        same = self._of_check(check)
        is_the_troubled_run = any(trouble.awaits_result for trouble in same)
        for trouble in same:
            trouble.awaits_result = False

        if has_exit_codes:
            succeeded = result.exit_code == 0
        else:
            succeeded = step.outcome.passed
        if same and not step.blocked:
            if succeeded and not is_the_troubled_run:
                self._succeeded(same, check, step, call, result.output)
        elif not step.is_poll:
            self._ran(check, step, call)

    def _succeeded(self, troubles: list[Trouble], check: str, step: Step, call: Call, output: str) -> None:
        """Solve the troubles that the check's output no longer shows, if it ran to its end."""
        if call.backgrounds or leaves_work_running(check) or says_it_goes_on(output):
            return
        if not shows_a_healthy_run(call.text, output):  # Then only the run's own watch can tell.
            troubles = [trouble for trouble in troubles if not trouble.watch]

        printed = {clue(line) for line in output.splitlines()[-LINES_READ:]}
        solved = [trouble for trouble in troubles if not trouble.clue or trouble.clue not in printed]
        evidence = f"`{brief(check, 120)}` succeeded"
        if step.outcome.passed and step.said:
            evidence += f": {step.said}"
        self._solved(solved, check, evidence, step.at)

    def _ran(self, check: str, step: Step, call: Call) -> None:
        """Take in a command that solved nothing. It is a new trouble, a change, or only something that ran."""
        if step.blocked:
            if step.clue:
                self._failed(Trouble(step.said, step.clue, check))
        elif call.sets_up and not call.edits:
            self._changed(call)
        elif not call.edits:
            for trouble in self._standing():
                trouble.ran = [*trouble.ran, brief(call.text, 200)][-KEPT_RAN:]

    def job(self, job: JobSummary, now: Timestamp) -> None:
        """Take in news of one of the session's jobs."""
        check = check_of(job.command)
        own = [trouble for trouble in self.troubles if trouble.watch == job.watch]
        if job.state == "trouble":
            if all(trouble.recovered for trouble in own):
                error = f"{job.detail}: {job.error}"
                trouble = Trouble(
                    error, clue(job.error), check, times=REPEATS, watch=job.watch, awaits_result=job.foreground
                )
                self._failed(trouble)
            return
        if job.disowned:
            self.troubles = [trouble for trouble in self.troubles if trouble not in own]
        elif job.succeeded and not leaves_work_running(check):
            solved = [trouble for trouble in self.troubles if trouble in own or is_same_check(trouble.check, check)]
            self._solved(solved, check, f"`{brief(check, 120)}` ended with exit status 0", now)
        else:
            for trouble in own:
                trouble.recovered = job.state == "running"

    def _of_check(self, check: str) -> list[Trouble]:
        return [trouble for trouble in self.troubles if is_same_check(trouble.check, check)]

    def _standing(self) -> list[Trouble]:
        return [trouble for trouble in self.troubles if not trouble.recovered]

    def _changed(self, call: Call) -> None:
        """Note the change as a possible fix of every trouble that stands."""
        rewritten = _rewritten_files(call)
        change = _describe(call, rewritten)
        for trouble in self._standing():
            rewrote_the_check = any(_file_name(path) in trouble.check for path in rewritten)
            # A watched job's script is the work itself, and the rules judge its next run.
            if rewrote_the_check and not trouble.watch:
                self.troubles.remove(trouble)  # The check itself was written anew, so it is no longer the same.
            elif change not in trouble.changes:
                trouble.changes = [*trouble.changes, change][: MOST_STEPS + 1]

    def _failed(self, trouble: Trouble) -> None:
        """Put the trouble in place of any earlier one with the same error, and count them together."""
        same = [before for before in self.troubles if before.clue and before.clue == trouble.clue]
        trouble.times += sum(before.times for before in same)
        others = [before for before in self.troubles if before not in same]
        self.troubles = [*others, trouble][-KEPT_TROUBLES:]

    def _solved(self, troubles: list[Trouble], check: str, evidence: str, at: Timestamp) -> None:
        """Forget the troubles, and make a lesson of each that repeated and took only a few steps to fix."""
        for trouble in troubles:
            self.troubles.remove(trouble)
            steps = list(trouble.changes or trouble.ran)
            if check != trouble.check:
                steps.append(f"ran `{brief(check, 150)}` instead of `{brief(trouble.check, 100)}`")
            if trouble.times >= REPEATS and 0 < len(steps) <= MOST_STEPS:  # With no steps, it was only flaky.
                self.lessons = [*self.lessons, _lesson(trouble, steps, evidence, at)][-KEPT_LESSONS:]


def _lesson(trouble: Trouble, steps: list[str], evidence: str, at: Timestamp) -> Lesson:
    name = hashlib.sha256(repr((trouble.clue or trouble.error, steps)).encode()).hexdigest()[:10]
    return Lesson(id=name, obstacle=trouble.error, steps=steps, evidence=evidence, clue=trouble.clue, at=at)


def _rewritten_files(call: Call) -> list[str]:
    """Return the files that the call writes from scratch."""
    if call.shell:
        first_line = call.text[:300].partition("\n")[0]
        return written_files(first_line)
    if call.new and not call.old:
        return [call.path]
    return []


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _describe(call: Call, rewritten: list[str]) -> str:
    if call.old:
        return _describe_replacement(call)
    content = call.new or call.text.partition("\n")[2]  # In a command, that is its here-document.
    if rewritten and content:
        return f"wrote {_file_name(rewritten[0])}: {brief(content, 130)}"
    return brief(call.text.strip().replace("\n", "; "), 200)


def _describe_replacement(call: Call) -> str:
    old = [line.strip() for line in call.old.splitlines()]
    new = [line.strip() for line in call.new.splitlines()]
    removed = brief(" ".join(line for line in old if line not in new), 90)
    added = brief(" ".join(line for line in new if line not in old), 130)

    parts = []
    if removed:
        parts.append(f"removed `{removed}`")
    if added:
        parts.append(f"added `{added}`")
    if not parts:
        parts.append("changed the layout")
    return f"in {_file_name(call.path)}, {' and '.join(parts)}"
