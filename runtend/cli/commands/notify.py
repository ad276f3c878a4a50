"""`runtend notify`.

A destination's URL is a secret, and so may be whatever is typed in place of a name. Neither is ever printed.
"""

from typing import TYPE_CHECKING, Annotated

import typer

from runtend.errors import RuntendError, UsageError

if TYPE_CHECKING:
    from runtend.link.connection.client import Client
    from runtend.protocol.destinations import Destination
    from runtend.protocol.overrides import Preferences

# How long the local monitor may take to notice a change to the settings file.
ADDED_WITHIN_S = 10
REMOVED_WITHIN_S = 3
ASK_EVERY_S = 0.3


def notify(
    given: Annotated[
        list[str] | None,  # Typer would quote a second one in its error.
        typer.Argument(metavar="[URL|NAME]", help="An Apprise URL such as ntfy://my-topic, or one of your team's."),
    ] = None,
    name: Annotated[str, typer.Option(help="What to call the URL, such as `phone`.")] = "",
    show: Annotated[bool, typer.Option("--list", help="List the destinations, without their URLs.")] = False,
    remove: Annotated[str | None, typer.Option(metavar="NAME", help="Stop telling you there.")] = None,
) -> None:
    """Add a place to reach you when you are away, and send a test."""
    from runtend.cli.connect import connect

    if given and len(given) > 1:
        raise UsageError("give one destination at a time, and quote a URL that has spaces")
    if given:
        destination = given[0].strip()
    else:
        destination = ""
    if [bool(destination), show, remove is not None].count(True) > 1:
        raise UsageError("give only one of a destination, --list and --remove")
    if name and "://" not in destination:
        raise UsageError("--name goes with a URL")
    client = connect()
    if show:
        _list(client)
    elif remove is not None:
        _remove(client, remove.strip())
    elif "://" in destination:
        _test(client, only=_add(client, destination, name))
    elif destination:
        _pick(client, destination)
        _test(client, only=destination)
    else:
        _test(client)


def _list(client: "Client") -> None:
    destinations = _destinations(client)
    if not destinations:
        print("There are no destinations.")
    width = max(map(len, destinations), default=0)
    for name, about in destinations.items():
        if about.picked:
            use = "in use"
        else:
            use = "not in use"
        print(f"{name:<{width}}  {about.scheme}://…  {use}")


def _add(client: "Client", url: str, wanted_name: str) -> str:
    if not client.target.local:
        raise UsageError("a team's destinations are set by its admin; give the name of one")
    from pydantic import SecretStr

    from runtend.cli import destinations
    from runtend.monitor.notify import check
    from runtend.system.home import Home
    from runtend.system.waiting import wait_until

    problem = check(SecretStr(url))
    if problem:
        raise UsageError(f"{problem}; a plain webhook is json://HOST/PATH, or jsons:// with TLS")
    home = Home.from_environment()

    name = destinations.name_of(home, url)
    if name:
        if wanted_name and wanted_name != name:
            raise UsageError(
                f"it is already there, as {name}; to rename it, first run `runtend notify --remove {name}`"
            )
        print(f"It is already there, as {name}.")
    else:
        name = destinations.add(home, url, wanted_name)
        print(f"Added it to {home.settings_file} as {name}.")

    if not wait_until(lambda: name in _destinations(client), ADDED_WITHIN_S, ASK_EVERY_S):
        raise RuntendError(f"the monitor does not know {name} yet; run `runtend down`, and then this command again")
    _pick(client, name)
    return name


def _pick(client: "Client", name: str) -> None:
    picked = _picked(client, name)
    preferences = client.preferences()
    if not client.target.local and preferences.escalation is None:
        # Whoever picks a private place does not expect the team's chat to hear of their jobs as well.
        replaced = [other for other in picked if other != name]
        if replaced:
            print(f"It takes the place of the team's default: {', '.join(replaced)}.")
        _choose(client, preferences, [name])
    elif name not in picked:
        _choose(client, preferences, [*picked, name])


def _remove(client: "Client", name: str) -> None:
    picked = _picked(client, name)
    rest = [other for other in picked if other != name]
    if client.target.local:
        _remove_from_file(client, name, rest)
    elif name in picked:
        _choose(client, client.preferences(), rest)
    else:
        raise UsageError(f"{name} is not one of yours")
    print(f"Removed {name}. Still in use: {', '.join(rest) or 'none'}.")


def _remove_from_file(client: "Client", name: str, rest: list[str]) -> None:
    from runtend.cli import destinations
    from runtend.system.home import Home
    from runtend.system.waiting import wait_until

    preferences = client.preferences()
    destinations.remove(Home.from_environment(), name)
    if preferences.escalation is not None:
        _choose(client, preferences, rest)
    if not wait_until(lambda: name not in _destinations(client), REMOVED_WITHIN_S, ASK_EVERY_S):
        raise RuntendError(f"{name} is out of the settings file, but the monitor still has it; run `runtend down`")


def _choose(client: "Client", preferences: "Preferences", names: list[str]) -> None:
    client.set_preferences(preferences.model_copy(update={"escalation": names}))


def _test(client: "Client", only: str | None = None) -> None:
    problems = client.try_destinations(only=only)
    if not problems:
        raise RuntendError("you have no destination; try `runtend notify ntfy://YOUR-TOPIC`")
    for name, problem in problems.items():
        print(f"{name}: {problem or 'a test was sent'}")
    if any(problems.values()):
        raise typer.Exit(1)


def _destinations(client: "Client") -> dict[str, "Destination"]:
    return {destination.name: destination for destination in client.destinations()}


def _picked(client: "Client", must_exist: str) -> list[str]:
    destinations = _destinations(client)
    if must_exist not in destinations:
        raise UsageError(f"no destination has that name; there are: {', '.join(destinations) or 'none'}")
    return [name for name, destination in destinations.items() if destination.picked]
