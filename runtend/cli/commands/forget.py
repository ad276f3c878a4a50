"""`runtend forget`."""

from typing import Annotated

import typer

from runtend.errors import NotFoundError, RuntendError
from runtend.text.display import counted


def forget(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="A session of yours or the start of its id, or a watch for its output."),
    ] = None,
    baselines: Annotated[bool, typer.Option("--baselines", help="Delete all that earlier runs have taught.")] = False,
    output: Annotated[bool, typer.Option("--output", help="Delete all the output that this machine keeps.")] = False,
) -> None:
    """Delete all that is kept of a session, or a job's output."""
    if not (name or baselines or output):
        raise typer.BadParameter("give an id, --baselines or --output")
    from runtend.cli.connect import connect
    from runtend.link.kept.store import KeptStore
    from runtend.system.home import Home

    store = KeptStore(Home.from_environment())
    if name and store.delete(name):
        print(f"Deleted the kept output of {name}.")
    elif name:
        _forget_session(name)
    if output:
        deleted = [each for each in store.ids() if store.delete(each)]
        print(f"Deleted the kept output of {counted(len(deleted), 'job')}.")
    if baselines:
        print(f"Deleted {connect().forget_baselines()} baselines.")


def _forget_session(session: str) -> None:
    from runtend.cli.connect import connect
    from runtend.cli.lookup import whole_id, with_id
    from runtend.cli.status.ids import SHORT_CHARS
    from runtend.link.bridge.saved_watches import SavedWatches
    from runtend.link.records.jobs import forget_jobs
    from runtend.link.records.sessions import session_records
    from runtend.system.home import Home

    had_output = _forget_output_of(session)  # First, since it needs no monitor.
    client = connect()
    # A start shorter than those that `status` shows is more likely a slip, and this cannot be undone.
    if not had_output and len(session) >= SHORT_CHARS and not with_id(client, session):
        session = whole_id(client, session) or session
        _forget_output_of(session)

    home = Home.from_environment()
    forget_jobs(session, home)
    session_records(home).remove(session)
    try:
        deleted = client.forget_session(session)
    except NotFoundError:
        if had_output:  # It may outlast the monitor's record.
            return
        raise RuntendError(f"{session!r} is no session of yours, nor the whole id of a kept output") from None
    SavedWatches(home, session).delete()
    print(f"Deleted the session and its {deleted.watches} watches.")


def _forget_output_of(session: str) -> bool:
    """Return whether this machine kept any."""
    from runtend.link.kept.store import KeptStore
    from runtend.system.home import Home

    store = KeptStore(Home.from_environment())
    outputs = store.of_session(session)
    for about in outputs:
        store.delete(about.id)
    if outputs:
        print(f"Deleted the kept output of {counted(len(outputs), 'job')}.")
    return bool(outputs)
