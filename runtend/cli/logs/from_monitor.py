"""Shows what the monitor has of a job whose output is not kept on this machine."""

import socket

from runtend.cli.connect import connect
from runtend.cli.logs.printer import Printer, Selection, note
from runtend.cli.lookup import look_up
from runtend.errors import RuntendError, UnreachableError
from runtend.link.kept.elsewhere import MonitorTail, where_the_rest_is
from runtend.protocol.status import SessionStatus, WatchStatus


def ask_the_monitor(name: str) -> WatchStatus | None:
    try:
        found = look_up(connect(), name)
    except UnreachableError as error:
        raise RuntendError(f"no output of {name!r} is kept on this machine, and {error}") from None
    if isinstance(found, SessionStatus):
        raise RuntendError(f"{found.id} is a session; `runtend status {found.id}` lists its jobs")
    return found


def show_last_lines(watch: WatchStatus, selection: Selection) -> None:
    Printer(selection).show_so_far([MonitorTail(watch)])
    note(where_the_rest_is(watch, socket.gethostname()))
