"""Makes the `Started` event of a watch, for a terminal and for an agent alike."""

import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runtend.link.desktop import may_sleep
from runtend.link.sources.job import RemoteJob
from runtend.link.watch import new_id
from runtend.protocol.events import Goal, Seconds, Started
from runtend.protocol.settings import LinkSettings
from runtend.text.secrets import Redactor


@dataclass(frozen=True)
class Work:
    """What is to be watched, in words that have not been redacted yet."""

    purpose: str
    command: str
    folder: Path
    pid: int | None = None
    remote: RemoteJob | None = None
    service: bool | None = None  # Unless someone has said, the remote job or the command decides.
    quiet_for_s: Seconds | None = None


def new_goal(until: str, redactor: Redactor, *, ready: bool = False) -> Goal:
    return Goal(id=new_id("g"), until=redactor.label(until, 500), ready=ready)


def started_event(work: Work, redactor: Redactor, settings: LinkSettings, **fields: Any) -> Started:
    """Return the event, redacted. `fields` are those of `Started` that only the host knows, such as `session`."""
    service = work.service
    scheduler = ""
    if work.remote:
        scheduler = work.remote.name
        if service is None and work.remote.is_service:
            service = True

    return Started(
        purpose=redactor.label(work.purpose, 2000),
        command=redactor.label(work.command, 2000),
        cwd=redactor.label(str(work.folder), 1000),
        scheduler=redactor.label(scheduler, 200),
        machine=socket.gethostname(),
        may_sleep=may_sleep(settings),
        pid=work.pid,
        service=service is True,
        not_service=service is False,
        quiet_for_s=work.quiet_for_s,
        **fields,
    )
