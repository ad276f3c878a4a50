from typing import Annotated
from urllib.parse import quote

import typer


def forget(session: Annotated[str, typer.Argument(metavar="ID", help="A session of yours.")]) -> None:
    """Delete a session's events, watches, messages and lessons from the monitor."""
    from runtend.cli.connect import connect
    from runtend.home import Home
    from runtend.link.bridge.registry import Registry

    deleted = connect().call("DELETE", f"/v1/sessions/{quote(session, safe='')}")
    Registry(Home.from_environment(), session).delete()
    print(f"Deleted the session and its {deleted['watches']} watches.")
