"""Finds a watch or session by its id, or by the start of its id."""

from contextlib import suppress

from runtend.cli.status.ids import only_id
from runtend.errors import NotFoundError
from runtend.protocol.client import MonitorApi
from runtend.protocol.status import SessionStatus, WatchStatus

LISTED_WATCHES = 500  # All that a monitor keeps.


def look_up(client: MonitorApi, name: str) -> WatchStatus | SessionStatus | None:
    """Return the watch or session whose id is `name`, or else the only one whose id begins with it."""
    found = with_id(client, name)
    if found:
        return found
    whole = whole_id(client, name)
    if not whole:
        return None
    return with_id(client, whole)


def with_id(client: MonitorApi, name: str) -> WatchStatus | SessionStatus | None:
    with suppress(NotFoundError):
        return client.watch(name)
    with suppress(NotFoundError):
        return client.session(name)
    return None


def whole_id(client: MonitorApi, start: str) -> str | None:
    """Return the one id that begins with `start`. It is an error if several do."""
    overview = client.overview(finished=LISTED_WATCHES)
    known = [watch.id for watch in overview.watches] + [session.id for session in overview.sessions]
    return only_id(known, start)
