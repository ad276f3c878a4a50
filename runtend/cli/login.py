import os
import sys
from typing import Annotated

import typer


def login(url: Annotated[str, typer.Argument(help="The team monitor's address.")]) -> None:
    """Use a team's monitor from now on.

    The token is taken from RUNTEND_TOKEN, a pipe or a prompt, and stored where only you can read it.
    """
    from runtend.home import Home
    from runtend.link.client import Client
    from runtend.link.login import Login, save_login
    from runtend.link.target import team_target

    token = os.environ.get("RUNTEND_TOKEN")
    if not token:
        token = typer.prompt("Token", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline()
    home, given = Home.from_environment(), Login(url.strip().rstrip("/"), token.strip())
    target = team_target(home, given)
    user = Client(target).call("GET", "/v1/status")["user"]
    save_login(home, Login(given.url, given.token, user))
    print(f"runtend: logged in to {target.name} as {user}; restart your agents to move them there", file=sys.stderr)


def logout() -> None:
    """Go back to the local monitor."""
    from runtend.home import Home
    from runtend.link.login import login_file

    login_file(Home.from_environment()).unlink(missing_ok=True)
