"""`runtend status`."""

import time
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from runtend.cli import options
from runtend.errors import RuntendError, UsageError

if TYPE_CHECKING:
    from runtend.protocol.client import MonitorApi

# These are written out because to import the filters would slow help and completion.
_STATES = (
    "For watches: attention, running, ok, trouble, lost_contact, judge_failing, finished, succeeded, failed. "
    "For sessions: attention, working, blocked, stuck, silent, finished, idle, lost_contact, jobs_only, ended."
)


def status(
    name: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A watch or session to see in detail, or the start of its id.")
    ] = None,
    as_json: options.Json = False,
    line: Annotated[bool, typer.Option("--line", help="One short line, for tmux or a prompt.")] = False,
    search: Annotated[str, typer.Option(metavar="WORDS", help="Only watches with all these words.")] = "",
    owner: options.Owner = "",
    project: options.Project = "",
    state: Annotated[str, typer.Option(help=_STATES)] = "",
    within: options.Within = None,
    page: Annotated[int | None, typer.Option(min=1, help="A page of 25.")] = None,
    sessions: Annotated[bool, typer.Option("--sessions", help="List sessions, and not watches.")] = False,
) -> None:
    """Show your agents and jobs, with what needs you first. With a filter, find the team's."""
    from runtend.cli.connect import connect
    from runtend.cli.printing import show
    from runtend.cli.status import tables
    from runtend.cli.status.leftovers import Leftovers
    from runtend.cli.status.pages import sessions_in_order, watches_in_order
    from runtend.protocol.filters import SessionFilter, WatchFilter

    if line:  # By itself, it is answered before typer is loaded.
        raise UsageError("--line takes no id and no other option")
    _check_state(state, of_sessions=sessions)
    filters = {"query": search, "owner": owner, "project": project, "state": state, "within_s": within, "page": page}
    if name and (sessions or any(filters.values())):
        raise UsageError("give either an id or filters")

    if name and _show_leftover(name, as_json):
        return
    client = connect()
    if name:
        _show_one(client, name, as_json)
    elif sessions:
        show(
            sessions_in_order(client.find_sessions(SessionFilter.of(filters))), tables.describe_found_sessions, as_json
        )
    elif any(filters.values()):
        show(watches_in_order(client.find_watches(WatchFilter.of(filters))), tables.describe_found_watches, as_json)
    else:
        show(Leftovers().beside(client.overview()), tables.describe_overview, as_json)


def _show_leftover(name: str, as_json: bool) -> bool:
    """Return whether there is one with that id."""
    from runtend.cli.printing import show
    from runtend.cli.status.leftovers import Leftovers
    from runtend.protocol.leftovers import ID_PREFIX
    from runtend.protocol.wording.leftovers import describe_leftover

    if not name.startswith(ID_PREFIX):
        return False
    for leftover in Leftovers().now():
        if leftover.id == name:
            show(leftover, lambda found: describe_leftover(found, time.time()), as_json)
            return True
    return False


def _show_one(client: "MonitorApi", name: str, as_json: bool) -> None:
    from runtend.cli.lookup import look_up
    from runtend.cli.printing import show
    from runtend.protocol.status import WatchStatus
    from runtend.protocol.wording.session import describe_session
    from runtend.protocol.wording.watch import describe_watch

    found = look_up(client, name)
    if not found:
        raise RuntendError(f"you have no watch or session called {name!r}; `runtend status` lists them")
    if isinstance(found, WatchStatus):
        show(found, lambda watch: describe_watch(watch, time.time()), as_json)
    else:
        show(found, lambda session: describe_session(session, time.time()), as_json)


def _check_state(state: str, *, of_sessions: bool) -> None:
    from runtend.protocol.filters import SessionState, WatchState

    if of_sessions:
        whose = "a session's"
        states = get_args(SessionState)
    else:
        whose = "a watch's"
        states = get_args(WatchState)
    if state.lower() not in states:
        choices = ", ".join(name for name in states if name)
        raise UsageError(f"{whose} --state is one of {choices}")
