"""`runtend stop`."""

from typing import TYPE_CHECKING, Annotated

import typer

from runtend.errors import RuntendError

if TYPE_CHECKING:
    from runtend.link.records.stopping import Stopped
    from runtend.system.home import Home

SHORTEST_START = 6  # A shorter start of an id is more likely a slip, and a stop cannot be undone.


def stop(
    name: Annotated[str, typer.Argument(metavar="ID", help="A job, or what a session has left running.")],
) -> None:
    """End a job's processes on this machine. Needs no monitor."""
    if len(name) < SHORTEST_START:
        raise typer.BadParameter(f"give at least the first {SHORTEST_START} characters of an id")
    from runtend.system.home import Home

    stopped = _stop(name, Home.from_environment())
    if stopped.ended:
        print(f"Ended {', '.join(stopped.ended)}.")
    if stopped.spared:
        print(f"Left running, since other work may depend on it: {', '.join(stopped.spared)}.")
    if stopped.survived:
        raise RuntendError(f"still running: {', '.join(stopped.survived)}. It may be another user's, or wait on a disk")


def _stop(name: str, home: "Home") -> "Stopped":
    from runtend.cli.status.ids import only_id
    from runtend.hosts.agent_shell import agent_session_id
    from runtend.link.records.jobs import job_records
    from runtend.link.records.leftovers import LeftoverSearch
    from runtend.link.records.stopping import stop_job, stop_leftover

    jobs = {record.id: record for record in job_records(home).all()}
    leftovers = {left.id: left for left in LeftoverSearch(home).find()}
    whole = only_id([*jobs, *leftovers], name)

    by = "a person"
    if agent_session_id():
        by = "a command in an agent's session"

    if whole in leftovers:
        return stop_leftover(leftovers[whole], home, by)
    if whole in jobs:
        return stop_job(jobs[whole], home, by)
    raise RuntendError(_why_not(name, home))


def _why_not(name: str, home: "Home") -> str:
    """Ask the monitor, if it is up, only to explain. Nothing that it says is ever stopped."""
    import socket
    from contextlib import suppress

    from runtend.cli.lookup import look_up
    from runtend.link.connection.client import Client
    from runtend.link.connection.target import as_it_is, choose_target
    from runtend.protocol.status import WatchStatus
    from runtend.text.display import brief

    found = None
    with suppress(RuntendError):
        found = look_up(Client(as_it_is(choose_target(home))), name)

    if not found:
        return f"nothing called {name!r} is running on this machine; `runtend status` lists the ids"
    if not isinstance(found, WatchStatus):
        return f"{name} is a session, which only its host can end; `runtend status {name}` lists its jobs"
    if found.health == "ended" and found.outcome not in ("detached", "abandoned"):
        return f"the job has already ended: it {brief(found.health_detail, 200)}"
    if found.machine != socket.gethostname():
        return f"the job runs on {brief(found.machine, 80)}; run `runtend stop {found.id}` there"
    if found.health == "ended":
        return "the job is no longer watched, and none of its processes is known to be running"
    return f"no process of this job is known, only its output; `runtend unwatch {found.id}` ends the watch"
