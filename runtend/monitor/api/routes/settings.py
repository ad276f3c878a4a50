"""What can be changed with no restart: the team's settings, and a member's preferences and mutes."""

import json
import logging
from typing import Any

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_jsonable_python

from runtend.detect.all_rules import kinds_to_mute
from runtend.monitor.api.context import Caller, Monitor, Owner, TheMonitor, require_admin
from runtend.monitor.changeable import changeable, overridden
from runtend.protocol.mutes import MAX_MUTE_S, Mute, Scope
from runtend.protocol.overrides import MAX_PICKED, Preferences, is_of_a_family
from runtend.protocol.settings import Settings
from runtend.protocol.status import TokenInfo
from runtend.system.settings_file import explain, file_problem, origin
from runtend.text.display import brief

log = logging.getLogger(__name__)
router = APIRouter(prefix="/v1", tags=["settings"])


class Setting(BaseModel):
    value: Any
    origin: str = Field(description="`default`, `file`, `environment` or `page`")


class PreferencesBody(Preferences, defer_build=False, title="Preferences"):
    pass


class MuteRequest(Scope, defer_build=False):
    seconds: float = Field(ge=0, le=MAX_MUTE_S, description="0 lifts the mute")


@router.get("/settings")
def team_settings(_: Caller, monitor: TheMonitor) -> dict[str, Setting]:
    changed = monitor.store.overrides.team()
    broken = file_problem(monitor.home)
    # While the file is broken, its last good version is in force, and only the values tell what that held.
    usual = changeable(Settings())
    in_file = {name for name, value in changeable(monitor.base_settings()).items() if value != usual.get(name)}
    return {
        name: Setting(
            value=value, origin="page" if name in changed else origin(name, monitor.home, in_file if broken else None)
        )
        for name, value in changeable(monitor.settings()).items()
    }


@router.patch("/settings", dependencies=[Depends(require_admin)])
def change_settings(changes: dict[str, Any], caller: Caller, monitor: TheMonitor) -> dict[str, Setting]:
    """Values by their dotted names. `null` goes back to the file's, the environment's or the default.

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
    """The caller's own mode, escalation and tool surface."""
    monitor.store.overrides.set_preferences(caller.name, checked_preferences(chosen, monitor.settings()))
    return preferences(caller, monitor)


@router.put("/mutes")
def mute(request: MuteRequest, user: Owner, monitor: TheMonitor) -> list[Mute]:
    """Silence a rule, a watch or session, or a rule in one of them. Returns all the caller's mutes."""
    records = monitor.store.records
    if request.seconds:
        if request.id and not (records.watch(user, request.id) or records.session(user, request.id)):
            raise HTTPException(404, f"you have no watch or session called {request.id}")
        rules = kinds_to_mute(monitor.settings())
        if request.rule and request.rule not in rules:
            raise HTTPException(404, f"no rule, watch or session is called {request.rule}; rules: {', '.join(rules)}")
    monitor.store.mutes.set(user, request, request.seconds)
    return list(monitor.store.mutes.active(user).active)


def save_settings(values: dict[str, Any], expected: dict[str, Any], caller: TokenInfo, monitor: Monitor) -> None:
    """Changes all of them or none. `expected` has the values that the caller means to replace."""

    def decide() -> dict[str, Any]:
        settings = monitor.settings()
        current = changeable(settings)
        changes = checked_changes(values, settings)
        for name, was in expected.items():
            now = to_jsonable_python(current.get(name))
            is_done = changes[name] is not None and now == to_jsonable_python(changes[name])
            if now != to_jsonable_python(was) and not is_done:
                raise HTTPException(409, f"{name} has changed meanwhile, and is now {brief(json.dumps(now), 200)}")
        return changes

    monitor.store.overrides.change(decide)
    log.info("settings changed", extra={"fields": {"by": caller.name, "names": sorted(values)}})


def checked_preferences(chosen: Preferences, settings: Settings) -> Preferences:
    known = settings.escalation.destinations
    picked = chosen.escalation or []
    if any(name not in known for name in picked):  # It is not repeated, since it may be a URL with its secret.
        raise HTTPException(422, f"no destination has that name; there are: {', '.join(known) or 'none'}")
    if len(picked) > MAX_PICKED:
        raise HTTPException(422, f"you can pick up to {MAX_PICKED} destinations")
    surface = checked_changes(chosen.surface, settings, "surface.")
    return chosen.model_copy(update={"surface": {name: value for name, value in surface.items() if value is not None}})


def checked_changes(changes: dict[str, Any], settings: Settings, prefix: str = "") -> dict[str, Any]:
    known = {name for name in changeable(settings) if name.startswith(prefix)}
    if fixed := {name for name in changes.keys() - known if not is_of_a_family(name)}:
        raise HTTPException(422, f"{brief(min(fixed), 80)} is unknown, or cannot be set here")
    given = {name: value for name, value in changes.items() if value is not None}
    try:
        checked = changeable(overridden(settings, given))
    except ValidationError as error:
        raise HTTPException(422, explain(error.errors()[0])) from None
    return {name: checked[name] if name in given else None for name in changes}
