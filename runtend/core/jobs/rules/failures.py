"""Lines that announce a failure, judged by what the job does after them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from runtend.core.events import Seconds
from runtend.core.jobs.findings import Finding, Situation, Strength, excerpt
from runtend.core.jobs.rules.line import Line
from runtend.core.jobs.rules.progress import Move, Step
from runtend.core.jobs.rules.signatures import Signature
from runtend.core.settings import Weight

RANKS: dict[Weight, int] = {"certain": 4, "fatal": 3, "error": 2, "hint": 1}
GENERAL = ("fatal_error", "distributed_failure")
KEPT_DOUBTS = 8
# Ordinary lines after which a doubt is settled: as a failure if it is fatal or uncaught, else as survived.
SETTLED_AFTER = {"fatal": 5, "error": 12, "hint": 4}
HINT_DETAIL_LINES = 20  # More indented lines than this are the job's ordinary output.
PAUSE_S = 0.45  # Code that handles a fatal error says so at once.
LINGER_S = 3
QUIET_S = {"error": 10, "hint": 45}
HOLD_S = 600  # A sweep whose every run fails is one incident.
MOVED_ON_LINES = 20

_TOP_FRAME = re.compile(r"in (?:<module>|_run_module_as_main)$")
_PYTHON_FRAME = re.compile(r'\W*File "')
_EXCEPTION = re.compile(r"[\w.]{1,200}+: ")
_TRACE_OPENINGS = ("> File", "During handling", "The above exception", "goroutine ", "In file included from")


@dataclass(slots=True)
class Failure:
    weight: Weight
    kind: str
    summary: str
    source: str
    since: Seconds
    lines: list[str]
    heard_at: Seconds  # When its writer last said anything.
    counter: str | None  # What the job was counting just before.
    frame: str = ""
    uncaught: bool = False
    lines_after: int = 0
    detail_lines: int = 0
    strength: Strength = Strength.CERTAIN
    by_silence: bool = False


@dataclass
class Failures:
    doubts: dict[str, Failure] = field(default_factory=dict)  # By strand: what follows will decide.
    standing: dict[str, Failure] = field(default_factory=dict)  # By kind.
    relapses: int = 0
    handled: bool = False  # The previous line said that the next error is a handled one.

    def read(
        self, line: Line, step: Step, counter: str | None, starts_over: bool, counts: Callable[[str], bool]
    ) -> None:
        """`counts(strand)` says whether it has a counter of its own. Then only its own lines can speak for it."""
        matches = line.matches
        signature = next((matches[weight] for weight in RANKS if weight in matches), None) if matches else None
        recovers = "retry" in matches or ("recovery" in matches and matches["recovery"].kind != "ending")
        if recovers and (doubt := self.doubts.get(line.strand)) and doubt.uncaught and doubt.frame.strip():
            # The message of an exception may advise a retry or a skip, which nobody has then done.
            recovers = not (_EXCEPTION.match(line.body) and not doubt.lines_after)
        if signature and (signature.weight == "certain" or not (recovers or self.handled)):
            self._note(line, signature, counter)
            return
        if "recovery" in matches or not (signature or _is_trace(line)):
            self.handled = line.body.startswith(("Exception ignored", "--- Logging error"))
        for strand, doubt in list(self.doubts.items()):
            if strand == line.strand or not counts(strand):
                self._follow(strand, doubt, line, step, recovers, starts_over)
        for kind, failure in list(self.standing.items()):
            failure.lines_after += step.news
            if failure.by_silence and (recovers or step.move is Move.ADVANCED or failure.lines_after >= MOVED_ON_LINES):
                del self.standing[kind]

    def tick(self, job: Situation) -> None:
        """Settle what the passing of time settles."""
        for strand, doubt in list(self.doubts.items()):
            quiet_s = job.now - doubt.heard_at
            if (doubt.weight == "fatal" and (quiet_s >= PAUSE_S or not job.alive)) or (
                not job.alive and doubt.uncaught
            ):
                self._stand(strand, doubt)
            elif doubt.weight != "fatal" and job.alive and quiet_s >= _patience(doubt, job):
                doubt.summary += ", and has been silent since"
                doubt.by_silence = True
                doubt.strength = Strength.CERTAIN if doubt.uncaught else Strength.PERSISTENT
                self._stand(strand, doubt)
        for kind, failure in list(self.standing.items()):
            moved_on = failure.lines_after >= MOVED_ON_LINES
            if moved_on and job.now - failure.heard_at >= HOLD_S * 2 ** min(self.relapses, 6):
                self.relapses += 1
                del self.standing[kind]

    def findings(self, job: Situation) -> Iterator[Finding]:
        for failure in self.standing.values():
            # A job that exits with its error has told its session itself, and a service outlives its errors.
            lingers = job.now - failure.since >= LINGER_S if job.alive else not job.failed
            if failure.kind != "fatal_error" or (lingers and not job.service):
                yield Finding(
                    failure.kind, failure.strength, failure.summary, failure.since, failure.lines, failure.source
                )

    def _note(self, line: Line, signature: Signature, counter: str | None) -> None:
        doubt = self.doubts.pop(line.strand, None)
        if doubt is None or (doubt.weight == "hint" and doubt.lines_after):
            doubt = Failure("hint", signature.kind, signature.summary, line.source, line.now, [], line.now, counter)
        # A cause, such as a full disk, says more than the crash that it led to.
        cause = next(
            (found for found in line.matches.values() if found.weight in RANKS and found.kind not in GENERAL), None
        )
        if doubt.kind in GENERAL and (cause or RANKS[signature.weight] > RANKS[doubt.weight]):
            doubt.kind, doubt.summary = (cause or signature).kind, (cause or signature).summary
        doubt.weight = max(signature.weight, doubt.weight, key=RANKS.__getitem__)
        doubt.lines = _with(doubt.lines, [*filter(None, [doubt.frame.strip()]), excerpt(line.text)])
        doubt.frame, doubt.heard_at = " " * bool(doubt.frame), line.now
        if doubt.weight != "fatal":
            doubt.lines_after = doubt.detail_lines = 0
        self.doubts[line.strand] = doubt
        if doubt.weight == "certain":
            # A launcher only reports the death. The rank that failed first has the reason.
            first = next(iter(self.doubts.values()))
            if first.weight != "hint":
                doubt.lines, doubt.since = _with(first.lines, doubt.lines), first.since
            self._stand(line.strand, doubt)
        elif len(self.doubts) > KEPT_DOUBTS:
            del self.doubts[next(reversed(self.doubts))]  # The first to fail matter most.

    def _follow(self, strand: str, doubt: Failure, line: Line, step: Step, recovers: bool, starts_over: bool) -> None:
        doubt.heard_at = line.now
        # Some tools indent their verdict. Within a Python traceback, such words are only quoted source.
        verdict = "recovery" in line.matches and not doubt.frame and doubt.weight != "fatal"
        if step.move in (Move.NONE, Move.FIRST) and _is_trace(line) and not verdict:
            if _PYTHON_FRAME.match(line.body):
                # Python prints a caught exception from the frame that caught it, and an uncaught one from the top.
                doubt.uncaught |= not doubt.frame and bool(_TOP_FRAME.search(line.body))
                doubt.frame = excerpt(line.text)
            doubt.detail_lines += 1
            if doubt.weight == "hint" and not doubt.uncaught and doubt.detail_lines > HINT_DETAIL_LINES:
                del self.doubts[strand]
            return
        same_work = step.position is not None and step.position.key == doubt.counter
        doubt.lines_after += step.move is not Move.STILL
        advanced = step.move is Move.ADVANCED
        survivable = not (doubt.uncaught or doubt.weight == "fatal")
        if recovers or (advanced and same_work) or (survivable and (advanced or "recovery" in line.matches)):
            del self.doubts[strand]
        elif doubt.weight != "hint" and (starts_over or (step.move is Move.RESTARTED and doubt.uncaught)):
            doubt.summary += ", and went on to another run"
            self._stand(strand, doubt)
        elif doubt.lines_after >= SETTLED_AFTER[doubt.weight]:
            if doubt.weight == "fatal" or doubt.uncaught:
                self._stand(strand, doubt)
            else:
                del self.doubts[strand]

    def _stand(self, strand: str, failure: Failure) -> None:
        del self.doubts[strand]
        first = self.standing.setdefault(failure.kind, failure)  # The first to fail is the one to report.
        first.heard_at, first.lines_after = failure.heard_at, 0
        first.strength = max(first.strength, failure.strength)
        first.by_silence &= failure.by_silence
        if first is not failure and failure.since - first.since <= LINGER_S:
            first.lines = _with(first.lines, failure.lines)


def _is_trace(line: Line) -> bool:
    body = line.body
    return body[:1] in " \t│" or body.startswith(_TRACE_OPENINGS) or ": note: " in body


def _with(lines: list[str], more: list[str]) -> list[str]:
    """The first lines say where it began, and the last what it came to."""
    joined = list(dict.fromkeys([*lines, *more]))
    return joined if len(joined) <= 6 else [*joined[:3], *joined[-3:]]


def _patience(doubt: Failure, job: Situation) -> Seconds:
    if doubt.uncaught and not doubt.lines_after:
        return max(LINGER_S, 2 * job.usual_gap)
    base_s = QUIET_S["hint"] if doubt.lines_after > 1 else QUIET_S[doubt.weight]
    return max(base_s, 3 * job.usual_gap, job.quiet_for_s or 0)
