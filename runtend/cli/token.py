import sys
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import quote

import typer

app = typer.Typer(help="Manage who may use the monitor. Needs an admin's token.", no_args_is_help=True)


def _call(method: str, path: str = "", body: dict[str, Any] | None = None) -> Any:
    from runtend.cli.connect import connect

    return connect().call(method, f"/v1/tokens{path}", body)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="The user. One user may have several tokens.")],
    admin: Annotated[bool, typer.Option("--admin", help="Let it manage tokens.")] = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    print(_call("POST", body={"name": name, "admin": admin})["token"])


@app.command("list")
def list_tokens() -> None:
    """List the tokens' ids and users."""
    for token in _call("GET"):
        created = datetime.fromtimestamp(token["created_at"], UTC).astimezone()
        print(f"{token['id']}  {created:%Y-%m-%d}  {'admin ' if token['admin'] else 'member'}  {token['name']}")


@app.command()
def revoke(name: Annotated[str, typer.Argument(help="A user, or one token's id.")]) -> None:
    """Revoke all of a user's tokens, or one by its id."""
    for token in _call("DELETE", f"/{quote(name, safe='')}"):
        print(f"runtend: revoked {token['id']} of {token['name']}", file=sys.stderr)
