"""Replays a log, a recorded job or a session, and names the rule behind each message."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from runtend.cli.replay.log import LogReplay
from runtend.cli.replay.session import replay_session
from runtend.cli.replay.transcripts import TranscriptEvent, read_transcript
from runtend.detect.findings import Finding, Strength
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.detect.jobs.state import Watch
from runtend.detect.sessions.state import Session
from runtend.link.reading.intake import Intake
from runtend.link.reading.packed import unpacked
from runtend.protocol.events import Started
from runtend.protocol.messages import Message
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor
from tests.recordings.replay import JobReplay


class Alert(NamedTuple):
    rule: str
    position: float  # Each form of case has its own unit.


def log_alerts(log: Path, spec: Started, settings: Settings) -> Iterator[Alert]:
    replay = LogReplay(spec, Intake(spec.watch, Redactor()), settings, source=log.name)
    finders = _Finders(replay.watch, position=lambda: replay.offset)
    with log.open("rb") as file:
        for made in replay.run(unpacked(file)):
            yield finders.alert_for(made.message, made.offset)


def job_alerts(rows: list[dict[str, Any]], settings: Settings) -> Iterator[Alert]:
    """Only reminders count here, since a healthy job's end is told in a notice."""
    replay = JobReplay(rows, settings)
    finders = _Finders(replay.watch, position=lambda: replay.now)
    for told in replay.run():
        if told.message.kind == "reminder":
            yield finders.alert_for(told.message, told.at)


def session_alerts(transcript: Path, settings: Settings) -> Iterator[Alert]:
    for steered in replay_session(transcript_rows(transcript), Session("replay"), settings, Redactor(), _say_nothing):
        yield Alert(steered.message.cause, steered.line)


def transcript_rows(transcript: Path) -> Iterator[TranscriptEvent]:
    return read_transcript(transcript, _say_nothing)


def _say_nothing(line: int, reason: str) -> None:
    """Keep quiet about a skipped line, since it could give away a case that is set aside."""


class _Finders:
    """Notes which job rule found what, and where. A message names only its kind, which several rules may share."""

    def __init__(self, watch: Watch, position: Callable[[], float]) -> None:
        self._position = position
        self._rules: dict[tuple[float, str], str] = {}
        for rule in watch.detection.rules:
            self._listen_to(rule)

    def alert_for(self, message: Message, position: float) -> Alert:
        """A message that no rule is behind, such as that of a failed exit, is credited to its kind."""
        rule = self._rules.get((position, message.cause), f"({message.kind})")
        return Alert(rule, position)

    def _listen_to(self, rule: JobRule) -> None:
        ask = rule.findings

        def findings(job: JobView) -> list[Finding]:
            found = ask(job)
            for finding in found:
                if finding.strength > Strength.SUSPECT:
                    self._rules.setdefault((self._position(), finding.kind), rule.NAME)
            return found

        rule.findings = findings
