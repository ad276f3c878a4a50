"""Lists, adds, picks, removes and tests the places where a user is told.

A destination's URL is a secret, and so may be whatever is typed in place of a name. Neither is ever printed.
"""

from pydantic import SecretStr

from runtend.cli.notify import destinations_file
from runtend.errors import RuntendError, UsageError
from runtend.link.connection.client import Client
from runtend.protocol.destinations import Destination
from runtend.protocol.overrides import Preferences
from runtend.system.home import Home
from runtend.system.waiting import wait_until

# How long the local monitor may take to notice a change to the settings file.
ADDED_WITHIN_S = 10
REMOVED_WITHIN_S = 3
ASK_EVERY_S = 0.3


def show_all(client: Client) -> None:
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


def add(client: Client, url: str, wanted_name: str) -> str:
    """Add a URL to the local monitor's settings, pick it, and return its name."""
    if not client.target.local:
        raise UsageError("a team's destinations are set by its admin; give the name of one")
    from runtend.monitor.notify import check  # A link that is installed alone lacks it.

    problem = check(SecretStr(url))
    if problem:
        raise UsageError(f"{problem}; a plain webhook is json://HOST/PATH, or jsons:// with TLS")
    home = Home.from_environment()

    name = destinations_file.name_of(home, url)
    if name:
        if wanted_name and wanted_name != name:
            raise UsageError(
                f"it is already there, as {name}; to rename it, first run `runtend notify --remove {name}`"
            )
        print(f"It is already there, as {name}.")
    else:
        name = destinations_file.add(home, url, wanted_name)
        print(f"Added it to {home.settings_file} as {name}.")

    if not wait_until(lambda: name in _destinations(client), ADDED_WITHIN_S, ASK_EVERY_S):
        raise RuntendError(f"the monitor does not know {name} yet; run `runtend down`, and then this command again")
    pick(client, name)
    return name


def pick(client: Client, name: str) -> None:
    """Have the monitor tell this user at a destination that it knows."""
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


def remove(client: Client, name: str) -> None:
    picked = _picked(client, name)
    rest = [other for other in picked if other != name]
    if client.target.local:
        _remove_from_file(client, name, rest)
    elif name in picked:
        _choose(client, client.preferences(), rest)
    else:
        raise UsageError(f"{name} is not one of yours")
    print(f"Removed {name}. Still in use: {', '.join(rest) or 'none'}.")


def _remove_from_file(client: Client, name: str, rest: list[str]) -> None:
    preferences = client.preferences()
    destinations_file.remove(Home.from_environment(), name)
    if preferences.escalation is not None:
        _choose(client, preferences, rest)
    if not wait_until(lambda: name not in _destinations(client), REMOVED_WITHIN_S, ASK_EVERY_S):
        raise RuntendError(f"{name} is out of the settings file, but the monitor still has it; run `runtend down`")


def _choose(client: Client, preferences: Preferences, names: list[str]) -> None:
    client.set_preferences(preferences.model_copy(update={"escalation": names}))


def send_test(client: Client, only: str | None = None) -> bool:
    """Send a test to the user's destinations, or to `only` one. Return whether all took it."""
    problems = client.try_destinations(only=only)
    if not problems:
        raise RuntendError("you have no destination; try `runtend notify ntfy://YOUR-TOPIC`")
    for name, problem in problems.items():
        print(f"{name}: {problem or 'a test was sent'}")
    return not any(problems.values())


def _destinations(client: Client) -> dict[str, Destination]:
    return {destination.name: destination for destination in client.destinations()}


def _picked(client: Client, must_exist: str) -> list[str]:
    """Return the names of the destinations that the user is told at."""
    destinations = _destinations(client)
    if must_exist not in destinations:
        raise UsageError(f"no destination has that name; there are: {', '.join(destinations) or 'none'}")
    return [name for name, destination in destinations.items() if destination.picked]
