"""`runtend token`."""

import sys
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Annotated

import typer

from runtend.errors import RuntendError, UsageError

if TYPE_CHECKING:
    from runtend.protocol.members import ListedToken

app = typer.Typer(help="Manage who may use the monitor. Needs an admin's token.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="The user. One user may have several tokens.")],
    admin: Annotated[bool, typer.Option("--admin", help="Let it see and manage everything.")] = False,
    label: Annotated[str, typer.Option(help="To tell it from the user's other tokens, such as `laptop`.")] = "",
    inherit: Annotated[
        bool, typer.Option("--inherit", help="It is the same person, so do not warn that the name is in use.")
    ] = False,
) -> None:
    """Print a new token. It cannot be shown again.

    It reaches all that the name already has, and nothing is deleted.
    """
    from runtend.cli.connect import connect
    from runtend.hosts.registry import host_names

    client = connect()
    made = client.create_token(name, admin=admin, label=label)
    print(made.token, flush=True)
    if made.in_use and not inherit:
        _say(f"the name {name} is already in use ({made.in_use.in_words()}), and the new token reaches all that it has")
        _say(f"if this is someone else, run `runtend token revoke {made.id}` and choose another name")

    first, *others = host_names()
    url = made.public_url or client.target.address()[0]
    steps = f"  runtend login {url}    # asks for the token\n  runtend install {first}    # or {', or '.join(others)}"
    _say(f"give {name} that token, which cannot be shown again. To join, they run:\n{steps}")
    if not made.public_url:
        _say("if they reach the monitor by another address, set public_url to it")


@app.command("list")
def list_tokens() -> None:
    """List each token's id, user and label, and when and where it was last used."""
    from runtend.cli.connect import connect

    for token in connect().tokens():
        if token.admin:
            role = "admin"
        else:
            role = "member"
        print(f"{token.id}  {_local(token.created_at):%Y-%m-%d}  {role:<6}  {token.name}  {_particulars(token)}")


@app.command()
def revoke(name: Annotated[str, typer.Argument(help="A user, or one token's id.")]) -> None:
    """Revoke all of a user's tokens, or one by its id. The user's data is kept."""
    from runtend.cli.connect import connect

    _check_name(name)
    for token in connect().revoke_tokens(name):
        _say(f"revoked {token.id} of {token.name}: {_particulars(token)}")


@app.command("start-afresh")
def start_afresh(
    name: Annotated[str, typer.Argument(help="The user.")],
    confirm: Annotated[str, typer.Option(metavar="NAME", help="The name again. Asked for, if not given.")] = "",
) -> None:
    """Free a name for someone else: revoke its tokens, and delete its jobs, sessions and settings."""
    from runtend.cli.connect import connect

    _check_name(name)
    client = connect()
    if not confirm:
        held = client.holdings(name)
        _say(f"{name} has {held.in_words()}. Lessons move to another name, and the rest is deleted for good")
        if not sys.stdin.isatty():
            raise RuntendError(f"nothing was deleted; to go ahead, add --confirm {name}")
        confirm = typer.prompt("Type the name again to go ahead", err=True)
    done = client.start_afresh(name, confirm)
    _say(f"the name {name} is free; it had {done.had.in_words()}")
    if done.lessons_moved_to:
        _say(f"its lessons have moved to {done.lessons_moved_to}")


def _check_name(name: str) -> None:
    """Refuse an empty name, dots or a slash, which would lead to another of the monitor's addresses."""
    if not name[:1].isalnum() or "/" in name:
        raise UsageError(f"{name!r} is not a name or an id; `runtend token list` shows them")


def _particulars(token: "ListedToken") -> str:
    from runtend.text.display import printable

    parts = []
    if token.label:
        parts.append(f'"{printable(token.label)}"')
    if token.own:
        parts.append("the monitor's own")
    if token.last_used_at is None:
        parts.append("no use recorded")
    else:
        parts.append(f"last used {_local(token.last_used_at):%Y-%m-%d %H:%M}")
    if token.machines:
        parts.append(f"from {token.machines_in_words()}")
    return ", ".join(parts)


def _local(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, timezone.utc).astimezone()


def _say(words: str) -> None:
    print(f"runtend: {words}", file=sys.stderr)
