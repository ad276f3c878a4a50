"""The destinations in this home's settings file."""

import itertools
import re

from runtend.errors import UsageError
from runtend.home import Home
from runtend.settings import editing_file, load_settings, table_in

NAME = r"[\w.-]{1,40}"


def name_of(home: Home, url: str) -> str | None:
    known = load_settings(home).escalation.destinations
    return next((name for name, secret in known.items() if secret.get_secret_value() == url), None)


def add(home: Home, url: str, name: str = "") -> str:
    """Replaces none. Returns its name, which is made from the URL's scheme if none is given."""
    if name and not re.fullmatch(NAME, name):
        raise UsageError("a name has up to 40 letters, digits, `.`, `_` and `-`")
    with editing_file(home) as document:
        taken = load_settings(home).escalation.destinations  # With those of the environment, which would hide it.
        if name in taken:
            raise UsageError(f"there is already a destination called {name}; remove it first, or use another name")
        if not name:
            scheme = re.sub(r"\W", "-", url.partition("://")[0].lower())[:30]
            numbered = (f"{scheme}-{number}" for number in itertools.count(2))
            name = next(free for free in itertools.chain([scheme], numbered) if free not in taken)
        table_in(document, "escalation", "destinations")[name] = url
        escalation = table_in(document, "escalation")
        escalation["default"] = [*escalation.get("default", ()), name]
    return name


def remove(home: Home, name: str) -> None:
    with editing_file(home) as document:
        if name not in table_in(document, "escalation", "destinations"):
            raise UsageError(f"{name} is set in the environment; unset its variable, and run `runtend down`")
        del table_in(document, "escalation", "destinations")[name]
        escalation = table_in(document, "escalation")
        escalation["default"] = [other for other in escalation.get("default", ()) if other != name]
