"""What the monitor is told of a session that has opened, and what this machine keeps of it."""

import os
import socket
import time
from pathlib import Path

from runtend.link.bridge.context import Context
from runtend.link.bridge.protocol import Open
from runtend.link.records.sessions import ServedSession, record_successor, session_records
from runtend.link.sessions.project import project_of, repository_of
from runtend.link.sessions.terminal import terminal_of
from runtend.protocol.events import SessionOpened
from runtend.system.process import ProcessId

MAX_FOLDER_CHARS = 1000
MAX_PROJECT_CHARS = 200


def describe_opening(opened: Open, host: str, context: Context) -> SessionOpened:
    folder = Path(opened.cwd)
    settings = context.settings
    return SessionOpened(
        at=time.time(),
        session=opened.session,
        host=host,
        machine=socket.gethostname(),
        cwd=context.redactor.label(opened.cwd, MAX_FOLDER_CHARS),
        mode=context.mode,
        project=context.redactor.label(project_of(folder), MAX_PROJECT_CHARS),
        repository=repository_of(folder, context.home, context.redactor),
        parent=opened.parent or opened.started_by,
        subagent=opened.parent is not None,
        host_judges=settings.judge.provider == "host",
        supervised=not settings.link.jobs_only,
        terminal=terminal_of(opened.shown_by),
    )


def record_opening(opened: Open, opening: SessionOpened, context: Context) -> None:
    if not context.variables:
        return
    hosts = [ProcessId.of(pid) for pid in (os.getppid(), opened.shown_by) if pid]
    record = ServedSession(
        id=opened.session,
        host=opening.host,
        project=opening.project,
        variables=context.variables,
        hosts=[host for host in hosts if host],
        part_of=opened.parent,
    )
    session_records(context.home).put(record)
    if opened.succeeds:
        record_successor(context.home, opened.succeeds, opened.session)
