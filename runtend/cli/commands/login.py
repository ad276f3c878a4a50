"""`runtend login` and `runtend logout`."""

import logging
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from runtend.errors import RuntendError

if TYPE_CHECKING:
    from runtend.link.connection.login import Login
    from runtend.system.home import Home

log = logging.getLogger(__name__)


def login(url: Annotated[str, typer.Argument(help="The team monitor's address.")]) -> None:
    """Use a team's monitor from now on.

    The token is taken from RUNTEND_TOKEN, a pipe or a prompt, and stored where only you can read it.
    """
    from runtend.link.connection.login import Login, save_login
    from runtend.link.connection.target import team_target
    from runtend.system.home import Home

    token = os.environ.get("RUNTEND_TOKEN") or _ask_for_token()
    home = Home.from_environment()
    given = Login(url.strip().rstrip("/"), token.strip())
    target = team_target(home, given)
    user = _ask_whose(home, given)
    accepted = Login(given.url, given.token, user)
    _carry_over_unsent(home, accepted)
    save_login(home, accepted)
    print(f"runtend: logged in to {target.name} as {user}; restart your agents to move them there", file=sys.stderr)


def logout() -> None:
    """Go back to the local monitor."""
    from runtend.link.connection.login import login_file
    from runtend.system.home import Home

    login_file(Home.from_environment()).unlink(missing_ok=True)


def _ask_for_token() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Token", hide_input=True, err=True))
    return sys.stdin.readline()


def _ask_whose(home: "Home", login: "Login") -> str:
    from runtend.link.connection.client import Client
    from runtend.link.connection.target import team_target

    return Client(team_target(home, login)).user()


def _carry_over_unsent(home: "Home", login: "Login") -> None:
    """Give the user the events that were kept under a token whose user was unknown, as with RUNTEND_TOKEN."""
    from runtend.link.connection.login import Login, load_login
    from runtend.link.connection.target import spool_folder_name
    from runtend.link.sending.inherited_spools import inherit

    tokens = {login.token}
    try:
        earlier = load_login(home)
        if earlier and earlier.url == login.url:
            earlier_user = earlier.user or _ask_whose(home, earlier)
            if earlier_user == login.user:
                tokens.add(earlier.token)
    except RuntendError:  # A damaged login, or a revoked token, may have been another member's.
        log.debug("cannot tell whose the earlier login was", exc_info=True)
    for token in tokens:
        inherit(home, spool_folder_name(login), spool_folder_name(Login(login.url, token)))
