"""What can be changed with no restart: the team's settings, and a member's preferences."""

import json
import logging
from typing import Any

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_jsonable_python

from runtend.monitor.api.bodies import PreferencesBody
from runtend.monitor.api.context import Caller, Monitor, TheMonitor, require_admin
from runtend.monitor.changeable import changeable, overridden
from runtend.protocol.overrides import MAX_PICKED, Preferences, is_of_a_family
from runtend.protocol.settings import Settings
from runtend.protocol.status import TokenInfo
from runtend.system.settings_file import explain, file_problem, origin
from runtend.text.display import brief

log = logging.getLogger(__name__)
router = APIRouter(prefix="/v1", tags=["settings"])

QUOTED_NAME_CHARS = 80
QUOTED_VALUE_CHARS = 200


class Setting(BaseModel):
    value: Any
    origin: str = Field(description="`default`, `file`, `environment` or `page`")


@router.get("/settings")
def team_settings(_: Caller, monitor: TheMonitor) -> dict[str, Setting]:
    changed = monitor.store.overrides.team()
    in_file = _in_the_last_good_file(monitor)

    settings = {}
    for name, value in changeable(monitor.settings()).items():
        if name in changed:
            settings[name] = Setting(value=value, origin="page")
        else:
            settings[name] = Setting(value=value, origin=origin(name, monitor.home, in_file))
    return settings


def _in_the_last_good_file(monitor: Monitor) -> set[str] | None:
    """While the file is broken, its last good version is in force, and only the values tell which names that held."""
    if not file_problem(monitor.home):
        return None
    defaults = changeable(Settings())
    return {name for name, value in changeable(monitor.base_settings()).items() if value != defaults.get(name)}


@router.patch("/settings", dependencies=[Depends(require_admin)])
def change_settings(changes: dict[str, Any], caller: Caller, monitor: TheMonitor) -> dict[str, Setting]:
    """Change values by their dotted names. `null` goes back to the file's, the environment's or the default.

    To undo nobody's change, give `{"value": NEW, "was": OLD}` in place of a value, with a `was` of `null` for a new
    tool family's. If any such setting is now something else, nothing is changed and the status is 409.
    """
    values = dict(changes)
    expected = {}
    for name, given in changes.items():
        if isinstance(given, dict) and given.keys() == {"value", "was"}:
            values[name] = given["value"]
            expected[name] = given["was"]
    save_settings(values, expected, caller, monitor)
    return team_settings(caller, monitor)


@router.get("/preferences")
def preferences(caller: Caller, monitor: TheMonitor) -> Preferences:
    return monitor.store.overrides.preferences(caller.name)


@router.put("/preferences")
def set_preferences(chosen: PreferencesBody, caller: Caller, monitor: TheMonitor) -> Preferences:
    """Set the caller's own mode, escalation and tool surface."""
    monitor.store.overrides.set_preferences(caller.name, checked_preferences(chosen, monitor.settings()))
    return preferences(caller, monitor)


def save_settings(values: dict[str, Any], expected: dict[str, Any], caller: TokenInfo, monitor: Monitor) -> None:
    """Change all of these settings or none. `expected` has the values that the caller means to replace."""

    def decide() -> dict[str, Any]:
        settings = monitor.settings()
        current = changeable(settings)
        changes = checked_changes(values, settings)
        for name, was in expected.items():
            now = to_jsonable_python(current.get(name))
            is_already_so = changes[name] is not None and now == to_jsonable_python(changes[name])
            if now != to_jsonable_python(was) and not is_already_so:
                raise HTTPException(
                    409, f"{name} has changed meanwhile, and is now {brief(json.dumps(now), QUOTED_VALUE_CHARS)}"
                )
        return changes

    monitor.store.overrides.change(decide)
    log.info("settings changed", extra={"fields": {"by": caller.name, "names": sorted(values)}})


def checked_preferences(chosen: Preferences, settings: Settings) -> Preferences:
    """Return the preferences as they are to be stored, or refuse them."""
    known = settings.escalation.destinations
    picked = chosen.escalation or []
    if any(name not in known for name in picked):
        # The name is not quoted, since someone may have typed a URL with its secret.
        raise HTTPException(422, f"no destination has that name; there are: {', '.join(known) or 'none'}")
    if len(picked) > MAX_PICKED:
        raise HTTPException(422, f"you can pick up to {MAX_PICKED} destinations")
    surface = checked_changes(chosen.surface, settings, "surface.")
    return chosen.model_copy(update={"surface": {name: value for name, value in surface.items() if value is not None}})


def checked_changes(changes: dict[str, Any], settings: Settings, prefix: str = "") -> dict[str, Any]:
    """Return the changes with their values validated, or refuse them. Each name must begin with `prefix`."""
    known = {name for name in changeable(settings) if name.startswith(prefix)}
    for name in sorted(changes):
        if name not in known and not is_of_a_family(name):
            raise HTTPException(422, f"{brief(name, QUOTED_NAME_CHARS)} is unknown, or cannot be set here")

    given = {name: value for name, value in changes.items() if value is not None}
    try:
        checked = changeable(overridden(settings, given))
    except ValidationError as error:
        raise HTTPException(422, explain(error.errors()[0])) from None
    return changes | {name: checked[name] for name in given}
