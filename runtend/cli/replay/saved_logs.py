"""Replays the files that `runtend replay log` is given, each as a job of its own."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from runtend.cli.replay.files import STDIN, EmptyError, Position, Warn, replay_files
from runtend.cli.replay.log import LogReplay
from runtend.cli.replay.timestamps import LogClock
from runtend.detect.jobs.telling.cause import cause_text
from runtend.errors import RuntendError
from runtend.link.reading.intake import Intake
from runtend.link.reading.packed import DamagedError, unpacked
from runtend.protocol.events import Seconds, Started
from runtend.protocol.messages import Message
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

NAME = "replay"  # The watch, its session and its link all go by it.
MAX_LABEL = 2000
MAX_SOURCE = 1000


@dataclass(frozen=True)
class LogOptions:
    purpose: str
    command: str
    exit_code: int | None
    timestamps: bool
    quiet_for_s: Seconds | None
    service: bool | None
    encoding: str
    judge: bool


class SavedLogs:
    def __init__(self, options: LogOptions, settings: Settings) -> None:
        self._options = options
        self._settings = settings
        self._redactor = Redactor(settings.redact.patterns, os.environ)
        self._checker = None
        if options.judge:
            from runtend.cli.replay.judging import checker_for  # A link that is installed alone lacks the judges.

            self._checker = checker_for(settings.judge, self._redactor)

    def replay(self, names: list[str], as_json: bool) -> None:
        replay_files(names, self._messages, Position("offset", "Sent after byte {:,}."), as_json)

    def _messages(self, name: str, saved: BinaryIO, warn: Warn) -> Iterator[tuple[Message, int] | str]:
        clock = None
        if self._options.timestamps:
            clock = LogClock()
        intake = Intake(NAME, self._redactor, self._options.encoding)
        replay = LogReplay(self._start(), intake, self._settings, self._checker, self._source(name), clock)
        try:
            for made in replay.run(unpacked(saved), self._options.exit_code):
                yield made.message, made.offset
        except (DamagedError, OSError) as error:
            raise RuntendError(f"after byte {replay.offset:,}, {error}") from None

        if not any(line.strip() for line in replay.watch.last_lines()):
            raise EmptyError
        cause = cause_text(replay.watch)
        if cause:
            yield cause
        if clock and not clock.stamped:
            warn("it has no timestamps in a form that runtend knows, so it was replayed at a line a second")

    def _start(self) -> Started:
        options = self._options
        judge_to = None
        if self._settings.judge.provider == "host":
            judge_to = NAME
        return Started(
            at=0,
            watch=NAME,
            session=NAME,
            purpose=self._redactor.label(options.purpose, MAX_LABEL),
            command=self._redactor.label(options.command, MAX_LABEL),
            judge_to=judge_to,
            service=options.service is True,
            not_service=options.service is False,
            quiet_for_s=options.quiet_for_s,
            end_is_seen=options.exit_code is not None,
        )

    def _source(self, name: str) -> str:
        if name == STDIN:
            return "stdin"
        return self._redactor.label(Path(name).name, MAX_SOURCE)
