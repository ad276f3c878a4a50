"""Runs a saved session through the link's redaction and the digest's fold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pydantic import ValidationError

from runtend.cli.replay.transcripts import Row, Skipped, say_skipped
from runtend.detect.sessions.decide import decide
from runtend.detect.sessions.fold import apply
from runtend.detect.sessions.state import Session
from runtend.link.sessions.session_events import outgoing
from runtend.protocol.events import SessionEvent, Timestamp
from runtend.protocol.messages import Message
from runtend.protocol.mutes import Mutes
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

SECONDS_PER_EVENT = 10


@dataclass(frozen=True)
class Steered:
    message: Message
    line: int


def replay_session(
    rows: Iterable[Row], session: Session, settings: Settings, redactor: Redactor, skipped: Skipped = say_skipped
) -> Iterator[Steered]:
    """`skipped` hears of events that the link would refuse. Give it what `read_transcript` was given."""
    for event, line, _ in session_events(rows, session, redactor, skipped):
        apply(session, event, settings.supervisor)
        yield from (Steered(message, line) for message in decide(session, settings, "observe", Mutes()).send)


def session_events(
    rows: Iterable[Row], session: Session, redactor: Redactor, skipped: Skipped
) -> Iterator[tuple[SessionEvent, int, Timestamp | None]]:
    """Each event as a link would send it, its line, and for a result the time of its call."""
    for row in rows:
        try:
            yield (
                outgoing(row.event, session.id, row.at or session.now + SECONDS_PER_EVENT, redactor),
                row.line,
                row.began,
            )
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"][1:]))
            skipped(row.line + 1, f"{where}: {problem['msg']}")
