"""What the monitor is told of a session that has opened."""

import socket
import time
from pathlib import Path

from runtend.link.bridge.context import Context
from runtend.link.bridge.protocol import Open
from runtend.link.sessions.project import project_of, repository_of
from runtend.link.sessions.terminal import terminal_of
from runtend.protocol.events import SessionOpened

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
