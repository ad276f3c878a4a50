import json
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from runtend.cli import options
from runtend.errors import RefusedError, RuntendError

if TYPE_CHECKING:
    from runtend.link.client import Client


def status(
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help="A watch or session, to see in detail.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show your watches and sessions."""
    from runtend.cli.connect import connect
    from runtend.cli.status_text import show

    client = connect()
    if not (found := find(client, name) if name else ("overview", client.call("GET", "/v1/status"))):
        raise RuntendError(f"you have no watch or session called {name!r}; `runtend status` lists them")
    kind, answer = found
    if as_json:
        print(json.dumps(answer, indent=2))
    else:
        show(kind, answer)


def find(client: "Client", name: str) -> tuple[str, Any] | None:
    for kind in ("watches", "sessions"):
        try:
            return kind, client.call("GET", f"/v1/{kind}/{quote(name, safe='')}")
        except RefusedError as refusal:
            if refusal.status != 404:
                raise
    return None
