import json
from typing import TYPE_CHECKING, Annotated, Any, get_args
from urllib.parse import quote

import typer

from runtend.cli import options
from runtend.errors import RefusedError, RuntendError, UsageError

if TYPE_CHECKING:
    from runtend.link.connection.client import Client

LISTED_WATCHES = 500  # All that a monitor keeps.


def status(
    name: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A watch or session to see in detail, or the start of its id.")
    ] = None,
    as_json: options.Json = False,
    search: Annotated[str, typer.Option(metavar="WORDS", help="Only watches with all these words.")] = "",
    owner: options.Owner = "",
    project: options.Project = "",
    state: Annotated[
        str, typer.Option(help="Such as attention, running or failed. For sessions: attention, working or idle.")
    ] = "",
    within: options.Within = None,
    page: Annotated[int | None, typer.Option(min=1, help="A page of 25.")] = None,
    sessions: Annotated[bool, typer.Option("--sessions", help="List sessions, and not watches.")] = False,
) -> None:
    """Show your watches and sessions. With a filter, find the team's."""
    from runtend.cli.connect import connect
    from runtend.cli.status_text import show

    _check_state(state, of_sessions=sessions)
    client = connect()
    query = options.filter_query(query=search, owner=owner, project=project, state=state, within_s=within, page=page)
    found: tuple[str, Any] | None
    if query or sessions:
        if name:
            raise UsageError("give either an id or filters")
        if sessions:
            kind = "sessions"
        else:
            kind = "watches"
        found = f"found {kind}", client.call("GET", f"/v1/{kind}?{query}")
    elif not name:
        found = "overview", client.call("GET", "/v1/status")
    elif not (found := find(client, name)) and (whole := complete(client, name)):
        found = find(client, whole)
    if not found:
        raise RuntendError(f"you have no watch or session called {name!r}; `runtend status` lists them")
    kind, answer = found
    if as_json:
        print(json.dumps(answer, indent=2))
    else:
        show(kind, answer)


def _check_state(state: str, *, of_sessions: bool) -> None:
    from runtend.protocol.filters import SessionState, WatchState

    states = get_args(SessionState if of_sessions else WatchState)
    if state.lower() not in states:
        if of_sessions:
            whose = "a session's"
        else:
            whose = "a watch's"
        raise UsageError(f"{whose} --state is one of {', '.join(filter(None, states))}")


def find(client: "Client", name: str) -> tuple[str, Any] | None:
    for kind in ("watches", "sessions"):
        try:
            return kind, client.call("GET", f"/v1/{kind}/{quote(name, safe='')}")
        except RefusedError as refusal:
            if refusal.status != 404:
                raise
    return None


def complete(client: "Client", start: str) -> str | None:
    """The one id that begins with `start`."""
    overview = client.call("GET", f"/v1/status?finished={LISTED_WATCHES}")
    ids = sorted(item["id"] for item in overview["watches"] + overview["sessions"] if item["id"].startswith(start))
    if len(ids) > 1:
        raise RuntendError(f"{len(ids)} ids begin with {start!r}: {', '.join(ids[:5])}{', …' * (len(ids) > 5)}")
    if ids:
        return ids[0]
    return None
