"""`runtend forget`."""

from typing import Annotated

import typer


def forget(
    session: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A session of yours, or the start of its id.")
    ] = None,
    baselines: Annotated[bool, typer.Option("--baselines", help="Delete all that earlier runs have taught.")] = False,
) -> None:
    """Delete all that the monitor keeps of a session."""
    if not (session or baselines):
        raise typer.BadParameter("give a session's id, or --baselines")
    from runtend.cli.connect import connect
    from runtend.cli.lookup import whole_id, with_id
    from runtend.cli.status.ids import SHORT_CHARS
    from runtend.link.bridge.saved_watches import SavedWatches
    from runtend.system.home import Home

    client = connect()
    if session:
        # A start shorter than those that `status` shows is more likely a slip, and this cannot be undone.
        if len(session) >= SHORT_CHARS and not with_id(client, session):
            session = whole_id(client, session) or session
        deleted = client.forget_session(session)
        SavedWatches(Home.from_environment(), session).delete()
        print(f"Deleted the session and its {deleted.watches} watches.")
    if baselines:
        print(f"Deleted {client.forget_baselines()} baselines.")
