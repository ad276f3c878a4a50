"""Replays one case with the default settings and no judge."""

import re
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import NamedTuple

from benchmarks.evaluation.corpus import Case, Outcome
from runtend.cli.replay.log import LogReplay
from runtend.cli.replay.session import replay_session
from runtend.cli.replay.transcripts import read_transcript
from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.detect.sessions.state import Session
from runtend.link.reading.intake import Intake
from runtend.link.reading.packed import unpacked
from runtend.protocol.events import Started
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

SETTINGS = Settings()
SAMPLE_S = 0.002
SHARED = "(reading, and all that the rules share)"
_ALARMING_LINE_END = re.compile(rb"(?i)(?:error|nan|fail|exception|traceback|fatal)[^\r\n]*(?:\r\n|\r|\n|$)")


class Alert(NamedTuple):
    rule: str
    position: int  # Bytes read, or the line of the last event read.


@dataclass
class Score:
    case: Case
    outcome: Outcome
    alerts: list[Alert]
    # When caught: the lines or events since the onset, or for a run the share of its calls that were still to come.
    delay: float | None = None
    refusal: str | None = None
    needs_its_rule: bool = False  # Without the rule that spoke first, it is not caught.
    search: "Score | None" = None
    seconds: Counter[str] = field(default_factory=Counter)


def score(case: Case) -> Score:
    try:
        with _cpu_by_rule() as seconds:
            alerts = list(_alerts(case))
    except Exception as error:  # A refusal or a crash counts against the product, and the other cases go on.
        return Score(case, "missed" if case.faulty else "false", [], refusal=f"{type(error).__name__}: {error}")
    result = _placed(case, alerts)
    result.seconds = seconds
    if result.outcome == "caught" and not case.set_aside:
        # The first alert decides a case, so no other rule's absence could change it.
        other = next(_alerts(case, without=alerts[0].rule), None)
        result.needs_its_rule = case.outcome(other.position if other else None) != "caught"
    if case.form == "log":
        found = _ALARMING_LINE_END.search(case.file.read_bytes())
        result.search = _placed(case, [Alert("search", found.end())] if found else [])
    return result


def _placed(case: Case, alerts: list[Alert]) -> Score:
    outcome = case.outcome(alerts[0].position if alerts else None)
    return Score(case, outcome, alerts, _delay(case, alerts[0].position) if outcome == "caught" else None)


def _delay(case: Case, position: int) -> float:
    if case.form == "log":
        return len(case.file.read_bytes()[case.label["onset_byte"] : position].splitlines())
    if case.form == "session":
        return position - case.label["onset_event"]
    rows = read_transcript(case.file, _ignore)
    return sum(row.line > position and row.event["type"] == "tool_result" for row in rows) / max(case.label["calls"], 1)


def _ignore(line: int, reason: str) -> None:
    """A skipped line could name a case that is set aside."""


def _alerts(case: Case, without: str | None = None) -> Iterator[Alert]:
    return _log_alerts(case, without) if case.form == "log" else _session_alerts(case, without)


def _log_alerts(case: Case, without: str | None) -> Iterator[Alert]:
    redactor = Redactor()
    purpose, command = (redactor.label(case.label.get(name) or "", 2000) for name in ("purpose", "command"))
    spec = Started(at=0, watch="replay", session="replay", purpose=purpose, command=command)
    replay = LogReplay(spec, Intake(spec.watch, redactor), SETTINGS, source=case.file.name)
    finders: dict[tuple[int, str], str] = {}  # A message names only its kind, which several rules may share.

    def noted(name: str, rule: JobRule) -> Callable[[JobView], list[Finding]]:
        def findings(job: JobView, ask: Callable[[JobView], list[Finding]] = rule.findings) -> list[Finding]:
            found = [] if name == without else ask(job)
            for finding in found:
                if finding.strength > Strength.SUSPECT:
                    finders.setdefault((replay.offset, finding.kind), name)
            return found

        return findings

    for name, rule in replay.watch.detection.rules.by_name().items():
        rule.findings = noted(name, rule)
    with case.file.open("rb") as file:
        for made in replay.run(unpacked(file)):
            yield Alert(finders.get((made.offset, made.message.cause), f"({made.message.kind})"), made.offset)


def _session_alerts(case: Case, without: str | None) -> Iterator[Alert]:
    settings = Settings.model_validate({"supervisor": {without: {"enabled": False}}}) if without else SETTINGS
    rows = read_transcript(case.file, _ignore)
    for made in replay_session(rows, Session("replay"), settings, Redactor(), _ignore):
        yield Alert(made.message.cause, made.line)


@contextmanager
def _cpu_by_rule() -> Iterator[Counter[str]]:
    """Seconds by rule's file. They are sampled, since timing each call would cost more than most rules do."""
    samples: Counter[str] = Counter()
    seconds: Counter[str] = Counter()

    def sample(number: int, frame: FrameType | None) -> None:
        rule = SHARED
        while frame:  # The outermost counts, since a rule may call its neighbours' helpers.
            package, _, module = frame.f_globals.get("__name__", "").rpartition(".")
            if package.endswith(".rules"):
                rule = module
            frame = frame.f_back
        samples[rule] += 1

    began = time.process_time()
    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, SAMPLE_S, SAMPLE_S)
    try:
        yield seconds
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        spent = time.process_time() - began
        seconds.update({rule: spent * count / samples.total() for rule, count in samples.items()} or {SHARED: spent})
