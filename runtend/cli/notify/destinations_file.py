"""The destinations in this home's settings file."""

import re
from collections.abc import Collection

from runtend.errors import SettingsError, UsageError
from runtend.system.home import Home
from runtend.system.settings_file import editing_file, load_settings, settings_from, table_in

NAME = r"[\w.-]{1,40}"


def name_of(home: Home, url: str) -> str | None:
    known = load_settings(home).escalation.destinations
    for name, secret in known.items():
        if secret.get_secret_value() == url:
            return name
    return None


def add(home: Home, url: str, name: str = "") -> str:
    """Add a destination without replacing any. Return its name, which by default is made from the URL's scheme."""
    if name and not re.fullmatch(NAME, name):
        raise UsageError("a name has up to 40 letters, digits, `.`, `_` and `-`")
    with editing_file(home) as document:
        # These include the environment's, since one of those would hide a namesake in the file.
        taken = load_settings(home).escalation.destinations
        if name in taken:
            raise UsageError(f"there is already a destination called {name}; remove it first, or use another name")
        if not name:
            name = _free_name(url, taken)
        table_in(document, "escalation", "destinations")[name] = url
        escalation = table_in(document, "escalation")
        if "default" in escalation:
            escalation["default"].append(name)  # A new list would lose the comments in this one.
        else:
            escalation["default"] = [name]
    return name


def _free_name(url: str, taken: Collection[str]) -> str:
    scheme = re.sub(r"\W", "-", url.partition("://")[0].lower())[:30]
    name = scheme
    number = 1
    while name in taken:
        number += 1
        name = f"{scheme}-{number}"
    return name


def remove(home: Home, name: str) -> None:
    with editing_file(home) as document:
        in_environment = UsageError(
            f"nothing was removed: {name} is set in the environment; unset its variable, and run `runtend down`"
        )
        if name not in table_in(document, "escalation", "destinations"):
            raise in_environment
        del table_in(document, "escalation", "destinations")[name]
        default = table_in(document, "escalation").get("default", [])
        while name in default:
            default.remove(name)

        try:
            left = settings_from(document.unwrap(), home).escalation.destinations
        except SettingsError:
            load_settings(home)  # A fault that was there before has its own words.
            raise UsageError(
                f"nothing was removed: RUNTEND_ESCALATION__DEFAULT names {name}; "
                "take it out of that variable, and run `runtend down`"
            ) from None
        if name in left:
            raise in_environment
