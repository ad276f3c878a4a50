"""A line that announces a failure, judged by whether the work goes on after it. `signatures.toml` lists the lines."""

import re
from dataclasses import dataclass, field, replace

from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.history.baselines import OUTLIVED_S
from runtend.detect.jobs.observations.line import Line
from runtend.detect.jobs.progress import MOVED_ON, LineEffect, Move
from runtend.detect.jobs.rules.aftermath import Aftermath
from runtend.detect.jobs.rules.rule import PAUSE_S, JobRule, JobView
from runtend.protocol.events import Seconds
from runtend.text.signatures import FAILURES, NOTHING, Signature, Weight

KEPT_WRITERS = 8
KEPT_CONFIRMED = 4
# The ordinary lines that may follow. After more, a process that died is confirmed, and any other failure was survived.
LAST_WORDS = {"fatal": 5, "failed": 60, "error": 12, "hint": 4, "mention": 2}
DETAILS = {"failed": 400, "error": 200, "hint": 20, "mention": 20}  # More indented lines are the job's ordinary output.
SILENCE_S = {"fatal": PAUSE_S, "failed": 20, "error": 10, "hint": 45, "mention": 45}
SLIGHT = ("hint", "mention")
STANDS_FOR_S = 600  # A sweep whose every run fails is one incident.

TRACE = re.compile(r"  |[\t│]|> File|During handling|The above exception|goroutine |In file included from|\S+: note: ")
_PYTHON_FRAME = re.compile(r'\W*File "')
# Python prints a caught exception from the frame that caught it, and an uncaught one from the top.
_TOP_FRAME = re.compile(r"in (?:<module>|_run_module_as_main)$")


@dataclass(slots=True)
class Failure:
    weight: Weight
    kind: str
    summary: str
    source: str
    since: Seconds
    work: int
    counter: str  # What the job was counting just before.
    lines: list[str] = field(default_factory=list)
    subject: int = 0
    heard_at: Seconds = 0  # When its writer last said anything.
    paused_s: Seconds = 0  # The longest that its writer has been silent since.
    frame: str | None = None  # The innermost of a Python traceback.
    uncaught: bool = False
    in_test: bool = False
    lines_after: int = 0
    detail_lines: int = 0
    relapses: int = 0
    repeated: bool = False  # It has come again, or has ended one of the job's runs.

    @property
    def died(self) -> bool:
        return (self.uncaught and not self.in_test) or self.weight in ("certain", "fatal")

    def comes_again_in(self, line: Line) -> bool:
        """Whether another process has died in the same place, or with the same words."""
        return self.died and (self.frame in self.lines or line.kind.id == self.subject)

    def finding(self, strength: Strength, more: str = "") -> Finding:
        return Finding(
            self.kind, strength, self.summary + more, self.lines, self.since, self.source, self.subject, self.work
        )


@dataclass
class Failures(JobRule):
    NAME = "failure"
    FINDS = "a crash, or another failure that the output announces"

    pending: dict[str, Failure] = field(default_factory=dict)  # By writer: what follows will decide.
    confirmed: list[Failure] = field(default_factory=list)
    counters: dict[str, str] = field(default_factory=dict)  # By writer: the latest.
    announced: bool = False  # The previous line said that the next error is a handled one.
    tested_at: int | None = None  # The job's work at the latest sign of a test.
    aftermath: Aftermath = field(default_factory=Aftermath)

    def read(self, line: Line, step: LineEffect) -> bool:
        if self.pending or self.confirmed:
            self.aftermath.read(line, step)
        if line.matches is not NOTHING or self.pending or self.announced:
            self._judge(line, step)
        if line.position and (line.writer in self.counters or len(self.counters) < 64):
            self.counters[line.writer] = line.position.key
        return bool(self.pending or self.confirmed)

    def _judge(self, line: Line, step: LineEffect) -> None:
        matches = line.matches
        recovers = bool(matches.retry or (matches.recovery and matches.recovery.kind == kinds.FATAL_ERROR))
        if matches.test:
            self.tested_at = step.work
            if matches.test.kind == "passed":
                self.pending = {writer: f for writer, f in self.pending.items() if not f.in_test}
        own = self.pending.get(line.writer)
        if own and own.frame and own.uncaught and not own.lines_after and not TRACE.match(line.body):
            recovers = False  # This is the exception's message. It may advise a retry, which nobody has then made.
        if matches.failure and (matches.failure.weight == "certain" or not (recovers or self.announced)):
            self._note(line, matches.failure, step)
            return
        if matches.recovery or not (matches.failure or TRACE.match(line.body)):
            self.announced = line.body.startswith(("Exception ignored", "--- Logging error"))
        for writer, failure in list(self.pending.items()):
            # A writer with a counter of its own is the only one who can speak for it.
            if writer == line.writer or writer not in self.counters:
                self._follow(writer, failure, line, step, recovers)

    def _note(self, line: Line, signature: Signature, step: LineEffect) -> None:
        failure = self.pending.get(line.writer)
        in_test = self.tested_at is not None and step.work - self.tested_at < MOVED_ON
        if in_test and signature.weight in ("certain", "fatal"):
            signature = replace(signature, weight="failed")
        if not failure or (failure.weight in SLIGHT and failure.lines_after):
            if signature.weight == "mention" and not self.counters and step.work < MOVED_ON:
                return
            counter = self.counters.get(line.writer, "")
            failure = Failure("mention", signature.kind, signature.summary, line.source, line.now, step.work, counter)
        self.aftermath = Aftermath(line.now)
        failure.repeated |= failure.comes_again_in(line)
        failure.in_test = in_test and signature.name != "tests_failed"
        graver = FAILURES.index(signature.weight) < FAILURES.index(failure.weight)
        # A cause, such as a full disk, says more than the crash that it led to.
        if kinds.names_no_cause(failure.kind) and (named := line.cause or (signature if graver else None)):
            failure.kind = named.kind
            failure.summary = named.summary
        if graver or signature.weight == failure.weight:
            failure.weight, failure.subject = signature.weight, line.kind.id if failure.kind == kinds.FATAL_ERROR else 0
        failure.lines = _joined(failure.lines, [failure.frame, line.text] if failure.frame else [line.text])
        failure.frame = failure.frame and ""
        failure.heard_at = line.now
        if failure.weight != "fatal":
            failure.lines_after = failure.detail_lines = 0
        if line.writer in self.pending or len(self.pending) < KEPT_WRITERS or signature.weight == "certain":
            self.pending[line.writer] = failure  # The first to fail matter most.
        if signature.weight == "certain":
            earliest = next(iter(self.pending.values()))
            if earliest.weight not in SLIGHT:  # A launcher only reports the death. The rank that failed has the reason.
                failure.lines = _joined(earliest.lines, failure.lines)
                failure.since = earliest.since
            self._confirm(line.writer)

    def _follow(self, writer: str, failure: Failure, line: Line, step: LineEffect, recovers: bool) -> None:
        failure.paused_s = max(failure.paused_s, line.now - failure.heard_at)
        failure.heard_at = line.now
        # Some tools indent their verdict. Within a Python traceback, such words are only quoted source.
        verdict = line.matches.recovery and failure.frame is None and failure.weight != "fatal"
        if step.move in (Move.NONE, Move.FIRST) and TRACE.match(line.body) and not verdict:
            if _PYTHON_FRAME.match(line.body):
                failure.uncaught |= failure.frame is None and bool(_TOP_FRAME.search(line.body))
                failure.frame = line.text.strip()
            failure.detail_lines += 1
            if not failure.died and failure.detail_lines > DETAILS[failure.weight]:
                del self.pending[writer]
            return
        failure.lines_after += step.move is not Move.STILL
        if recovers or _work_goes_on(failure, line, step):
            del self.pending[writer]
        elif _starts_another_run(failure, step):
            failure.summary += ", and went on to another run"
            failure.repeated = True
            self._confirm(writer)
        elif failure.lines_after >= LAST_WORDS[failure.weight] and failure.died:
            self._confirm(writer)
        elif failure.lines_after >= LAST_WORDS[failure.weight]:
            del self.pending[writer]

    def _confirm(self, writer: str) -> None:
        failure = self.pending.pop(writer)
        same = [known for known in self.confirmed if (known.kind, known.subject) == (failure.kind, failure.subject)]
        if not same and len(self.confirmed) >= KEPT_CONFIRMED:
            self.confirmed = [known for known in self.confirmed if _stands(known, failure.heard_at, failure.work)]
            same = [known for known in self.confirmed if known.kind == failure.kind][KEPT_CONFIRMED - 1 :]
        if not same:
            self.confirmed = [*self.confirmed, failure][-2 * KEPT_CONFIRMED :]
        elif _stands(same[0], failure.heard_at, failure.work):  # The first to fail is the one to report.
            same[0].heard_at = failure.heard_at
            same[0].repeated = True
            if failure.since - same[0].since <= PAUSE_S:
                same[0].lines = _joined(same[0].lines, failure.lines)
        else:
            failure.relapses = same[0].relapses + 1
            self.confirmed[self.confirmed.index(same[0])] = failure

    def findings(self, job: JobView) -> list[Finding]:
        if not (self.pending or self.confirmed):
            return []
        found = [f.finding(Strength.CERTAIN) for f in self.confirmed if _stands(f, job.clock, job.progress.work)]
        for failure in self.pending.values():
            sure = failure.died or failure.weight == "failed"
            if not job.alive:
                found += [failure.finding(Strength.CERTAIN)] * sure
            elif max(failure.paused_s, job.clock - failure.heard_at) >= _patience_s(failure, job):
                if failure.weight in ("fatal", "failed"):
                    more = ""
                else:
                    more = ", and has been silent since"
                found.append(failure.finding(Strength.CERTAIN if sure else Strength.PERSISTENT, more))
        found = [finding for finding in found if finding.kind != kinds.FATAL_ERROR or _goes_unseen(finding, job)]
        if job.alive:
            return found
        return [replace(finding, outlived=self._was_outlived(finding, len(found), job)) for finding in found]

    def _was_outlived(self, finding: Finding, standing: int, job: JobView) -> bool:
        if self.aftermath.got_over:
            return True
        # One crash may be the job's own business, unless the job ends with it.
        is_the_only_one = standing == 1 and not any(f.repeated for f in (*self.confirmed, *self.pending.values()))
        return is_the_only_one and finding.kind == kinds.FATAL_ERROR and job.clock - finding.since >= OUTLIVED_S


def _work_goes_on(failure: Failure, line: Line, step: LineEffect) -> bool:
    advanced = step.move is Move.ADVANCED
    if failure.died:  # A closing "Done" or another program's bar excuses no crash.
        return advanced and line.position is not None and line.position.key == failure.counter
    if failure.weight == "failed":  # What cleans up after a failed build may show a bar too.
        return step.work - failure.work >= MOVED_ON and (advanced or bool(line.loss))
    return advanced or bool(line.matches.recovery)


def _starts_another_run(failure: Failure, step: LineEffect) -> bool:
    again = step.starts_over or (step.move is Move.RESTARTED and failure.uncaught)
    return again and failure.weight not in SLIGHT and not failure.in_test


def _patience_s(failure: Failure, job: JobView) -> Seconds:
    if failure.weight == "fatal" or (failure.uncaught and not failure.lines_after):
        return PAUSE_S
    base_s = SILENCE_S["hint" if failure.weight == "error" and failure.lines_after > 1 else failure.weight]
    return max(base_s, 3 * job.progress.usual_gap, job.spec.quiet_for_s or 0)


def _stands(failure: Failure, now: Seconds, work: int) -> bool:
    return work - failure.work < MOVED_ON / 5 or now - failure.heard_at < STANDS_FOR_S * 2 ** min(failure.relapses, 6)


def _goes_unseen(finding: Finding, job: JobView) -> bool:
    """A job that exits with its error has told its session itself, and a service outlives its errors."""
    return not job.is_service and (job.clock - finding.since >= PAUSE_S if job.alive else not job.failed)


def _joined(lines: list[str], more: list[str]) -> list[str]:
    """The first lines say where it began, and the last what it came to."""
    joined = list(dict.fromkeys([*lines, *more]))
    if len(joined) <= 6:
        return joined
    return [*joined[:3], *joined[-3:]]
