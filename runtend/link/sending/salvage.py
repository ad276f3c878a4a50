"""What can still be read of a spool that a power cut has torn."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from runtend.protocol.events import Event, Gap, InSession, JobEvent, LinkEvent, Missed

_TORN = ("not a database", "malformed")


def is_torn(error: Exception) -> bool:
    """Return whether the error means a damaged file, and not just a full disk."""
    return isinstance(error, ValueError) or any(words in str(error) for words in _TORN)


def readable_events(path: Path) -> list[Event]:
    """Return the events in order. The table is read from both ends, so one torn page costs only its own events."""
    adapter: TypeAdapter[LinkEvent] = TypeAdapter(LinkEvent)
    events: dict[int, Event] = {}
    with closing(sqlite3.connect(path)) as db:
        for direction in ("ASC", "DESC"):
            with suppress(sqlite3.DatabaseError):
                db.execute("PRAGMA locking_mode = EXCLUSIVE")
                for seq, body in db.execute(f"SELECT seq, body FROM events ORDER BY seq {direction}"):
                    with suppress(ValidationError):
                        events[seq] = adapter.validate_json(body)
    return [events[seq] for seq in sorted(events)]


def readable_open_watches(path: Path) -> list[str]:
    with closing(sqlite3.connect(path)) as db, suppress(sqlite3.DatabaseError):
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        return [watch for (watch,) in db.execute("SELECT watch FROM open_watches")]
    return []


def marks_of_loss(events: list[Event]) -> list[Event]:
    """Return a gap for each watch and session of the spool, since nobody can tell whose events were lost."""
    marks: dict[str, Event] = {}
    for event in events:
        if isinstance(event, JobEvent):
            marks[event.watch] = Gap(watch=event.watch, at=event.at, bytes=0)
        elif isinstance(event, InSession):
            marks[event.session] = Missed(session=event.session, at=event.at, count=1)
    return list(marks.values())
