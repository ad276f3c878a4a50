"""Replays the files that `runtend replay session` is given, and then their subagents."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from runtend.cli.replay.files import EmptyError, Position, Warn, replay_files
from runtend.cli.replay.history import subagent_transcripts
from runtend.cli.replay.session import replay_session
from runtend.cli.replay.transcripts import read_transcript
from runtend.detect.sessions.state import Session
from runtend.errors import RuntendError
from runtend.protocol.messages import Message
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor


class SavedSessions:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._redactor = Redactor(settings.redact.patterns, os.environ)

    def replay(self, names: list[str], as_json: bool) -> None:
        position = Position("event", "Sent after event {}, counting lines from 0.")
        replay_files([*names, *_subagents_of(names)], self._messages, position, as_json)

    def _messages(self, name: str, saved: BinaryIO, warn: Warn) -> Iterator[tuple[Message, int]]:
        def skipped(line: int, reason: str) -> None:
            warn(f"skipped line {line}: {reason}")

        session = Session("replay")
        try:
            rows = read_transcript(saved, skipped)
            for made in replay_session(rows, session, self._settings, self._redactor, skipped):
                yield made.message, made.line
        except OSError as error:
            raise RuntendError(str(error)) from None
        if not session.events:
            raise EmptyError


def _subagents_of(names: list[str]) -> list[str]:
    """Return the transcripts of these sessions' subagents, apart from any that was named itself."""
    paths = [Path(name) for name in names]
    named = {path.absolute() for path in paths}
    subagents: list[Path] = []
    for path in paths:
        if path.is_file():
            subagents += subagent_transcripts(path)
    return [str(subagent) for subagent in subagents if subagent.absolute() not in named]
