"""`runtend unwatch`."""

from typing import Annotated

import typer

from runtend.errors import RuntendError


def unwatch(name: Annotated[str, typer.Argument(metavar="ID", help="A watch, or the start of its id.")]) -> None:
    """End a watch. Its job goes on."""
    from runtend.cli.connect import connect
    from runtend.cli.lookup import look_up
    from runtend.protocol.status import WatchStatus
    from runtend.text.display import brief

    if not name:
        raise typer.BadParameter("give a watch's id")
    client = connect()
    watch = look_up(client, name)
    if not watch:
        raise RuntendError(f"you have no watch called {name!r}; `runtend status` lists them")
    if not isinstance(watch, WatchStatus):
        raise RuntendError(f"{name} is a session; `runtend status {name}` lists its watches, and `mute` silences it")
    if watch.health == "ended":
        raise RuntendError(f"the watch has already ended: the job {brief(watch.health_detail, 200)}")
    client.dismiss_watch(watch.id)
    print(f"{watch.id} is no longer watched. Its job goes on.")
