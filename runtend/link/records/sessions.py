"""The agents' sessions that have run on this machine, and how to know their processes when their links are gone."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from runtend.link.processes.marks import ShellVariables
from runtend.link.records.shelf import LocalRecord, Shelf
from runtend.link.sessions.open_sessions import open_session_file
from runtend.protocol.events import Timestamp
from runtend.system.home import Home, write_private
from runtend.system.process import ProcessId
from runtend.system.waiting import wait_until

NOTE_TAKEN_WITHIN_S = 1.5


class ServedSession(LocalRecord):
    host: str
    project: str
    variables: ShellVariables
    hosts: list[ProcessId]  # The program that runs the session, and the one that shows it.
    part_of: str | None = None  # A subagent's parent, or the session that carries this one on. It ends with that.
    closed_at: Timestamp | None = None

    def has_ended(self, others: Mapping[str, "ServedSession"]) -> bool:
        whole = self
        for _ in others:  # A conversation that is resumed may lead back to itself.
            larger = others.get(whole.part_of or "")
            if not larger:
                break
            whole = larger
        return whole.closed_at is not None or not all(host.is_alive() for host in whole.hosts)


def session_records(home: Home) -> Shelf[ServedSession]:
    return Shelf(home, "agents-1", ServedSession)


def record_close(home: Home, session: str) -> None:
    _amend(home, session, closed_at=time.time())


def record_successor(home: Home, session: str, successor: str) -> None:
    _amend(home, session, part_of=successor)


def _amend(home: Home, session: str, **fields: object) -> None:
    shelf = session_records(home)
    record = shelf.get(session)
    if record:
        shelf.put(record.model_copy(update=fields))


def leave_note(home: Home, session: str, text: str) -> None:
    """Have the session's link tell its agent something, and wait a moment until it has. This needs no monitor."""
    if not open_session_file(home, session).exists():
        return
    note = _note_file(home, session)
    with suppress(OSError):
        write_private(note, text)
        wait_until(lambda: not note.exists(), NOTE_TAKEN_WITHIN_S)


def take_note(home: Home, session: str) -> str:
    note = _note_file(home, session)
    with suppress(OSError):
        text = note.read_text(encoding="utf-8")
        note.unlink()
        return text
    return ""


def _note_file(home: Home, session: str) -> Path:
    return open_session_file(home, session).with_suffix(".note")
