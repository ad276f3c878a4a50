from typing import Annotated
from urllib.parse import urlsplit

import typer

from runtend.errors import RuntendError, UsageError


def notify(
    destination: Annotated[
        str | None,
        typer.Argument(metavar="[URL|NAME]", help="An Apprise URL such as ntfy://my-topic, or one of your team's."),
    ] = None,
) -> None:
    """Set where to reach you when you are away, and send a test."""
    from runtend.cli.connect import connect

    client, destination = connect(), (destination or "").strip()
    if "://" in destination:
        if not client.target.local:
            raise UsageError("a team's destinations are set by its admin; give the name of one")
        _add(destination)
    elif destination:
        client.call("PUT", "/v1/preferences", client.call("GET", "/v1/preferences") | {"escalation": [destination]})
    if not (tried := client.call("POST", "/v1/escalation/test", wait_s=30)):
        raise RuntendError("you have no destination; try `runtend notify ntfy://YOUR-TOPIC`")
    for name, problem in tried.items():
        print(f"{name}: {problem or 'a test was sent'}")
    raise typer.Exit(int(any(tried.values())))


def _add(url: str) -> None:
    from pydantic import SecretStr

    from runtend.cli.connect import connect
    from runtend.home import Home
    from runtend.link.waiting import wait_until
    from runtend.notify import check
    from runtend.settings import load_settings, set_in_file

    name = urlsplit(url).scheme.replace(".", "-")[:40]
    if problem := check(SecretStr(url)):
        raise UsageError(f"{problem}; a plain webhook is json://HOST/PATH, or jsons:// with TLS")
    default = list(dict.fromkeys([*load_settings(home := Home.from_environment()).escalation.default, name]))
    set_in_file(home, {f"escalation.destinations.{name}": url, "escalation.default": default})
    print(f"Added it to {home.settings_file} as {name}.")
    client = connect()
    client.call("PUT", "/v1/preferences", client.call("GET", "/v1/preferences") | {"escalation": None})
    wait_until(lambda: name in client.call("POST", "/v1/escalation/test?send=false"), timeout_s=10, every_s=0.3)
