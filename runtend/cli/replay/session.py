"""Runs a saved session through the link's redaction and the digest's fold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError

from runtend.cli.replay.transcripts import Skipped, TranscriptEvent, describe_invalid, say_skipped
from runtend.detect.sessions.decide import decide
from runtend.detect.sessions.fold import apply
from runtend.detect.sessions.state import Session
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.events import SessionEvent
from runtend.protocol.messages import Message
from runtend.protocol.mutes import Mutes
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

SECONDS_PER_EVENT = 10


@dataclass(frozen=True)
class Steered:
    message: Message
    line: int  # The line of the last event that had been read, counted from 0.


class SavedEvent(NamedTuple):
    event: SessionEvent
    line: int


def replay_session(
    rows: Iterable[TranscriptEvent],
    session: Session,
    settings: Settings,
    redactor: Redactor,
    skipped: Skipped = say_skipped,
) -> Iterator[Steered]:
    """Yield the messages that the session would have been sent. `skipped` hears of events that a link would refuse."""
    for saved in session_events(rows, session, redactor, skipped):
        apply(session, saved.event, settings.supervisor)
        for message in decide(session, settings, "observe", Mutes()).send:
            yield Steered(message, saved.line)


def session_events(
    rows: Iterable[TranscriptEvent], session: Session, redactor: Redactor, skipped: Skipped
) -> Iterator[SavedEvent]:
    """Yield each row's event as a link would send it."""
    for row in rows:
        at = row.at or session.now + SECONDS_PER_EVENT
        try:
            event = outgoing(row.event, session.id, at, redactor)
        except ValidationError as error:
            skipped(row.line + 1, describe_invalid(error))
        else:
            yield SavedEvent(event, row.line)
