"""What can be changed with no restart: the team's settings, and a member's preferences and mutes."""

import logging
from typing import Any

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, Field, ValidationError

from runtend.api.context import Caller, Monitor, Owner, TheMonitor, require_admin
from runtend.core.jobs.kinds import MEANINGS
from runtend.core.mutes import MAX_MUTE_S, Mute, Scope
from runtend.core.overrides import Preferences, changeable, is_of_a_family, overridden
from runtend.core.settings import Settings
from runtend.core.text import brief
from runtend.settings import explain, file_problem, origin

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
    changed, broken = monitor.store.overrides.team(), file_problem(monitor.home)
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
    """Values by their dotted names. `null` goes back to the file's, the environment's or the default."""
    monitor.store.overrides.change(checked_changes(changes, monitor.settings()))
    log.info("settings changed", extra={"fields": {"by": caller.name, "names": sorted(changes)}})
    return team_settings(caller, monitor)


@router.get("/preferences")
def preferences(caller: Caller, monitor: TheMonitor) -> Preferences:
    return monitor.store.overrides.preferences(caller.name)


@router.put("/preferences")
def set_preferences(chosen: PreferencesBody, caller: Caller, monitor: TheMonitor) -> Preferences:
    """The caller's own mode, escalation and tool surface."""
    if unknown := set(chosen.escalation or ()) - monitor.settings().escalation.destinations.keys():
        raise HTTPException(422, f"no destination is called {brief(min(unknown), 40)}")
    surface = {
        name: value
        for name, value in checked_changes(chosen.surface, monitor.settings(), "surface.").items()
        if value is not None
    }
    monitor.store.overrides.set_preferences(caller.name, chosen.model_copy(update={"surface": surface}))
    return preferences(caller, monitor)


@router.post("/escalation/test")
def try_destinations(caller: Caller, monitor: TheMonitor, send: bool = True) -> dict[str, str | None]:
    """Each of the caller's destinations, with what is wrong with it. Without `send`, only its address is checked."""
    return try_these(preferences(caller, monitor).destinations(monitor.settings()), caller.name, monitor, send=send)


def try_these(names: list[str], user: str, monitor: Monitor, *, send: bool = True) -> dict[str, str | None]:
    from runtend.notify import check, notify  # Apprise is slow to import.

    picked = {name: url for name, url in monitor.settings().escalation.destinations.items() if name in names}
    words = f"{user} asked for this test."
    return {name: notify(url, "[runtend] a test", words) if send else check(url) for name, url in picked.items()}


@router.put("/mutes")
def mute(request: MuteRequest, user: Owner, monitor: TheMonitor) -> list[Mute]:
    """Silence a rule, a watch or session, or a rule in one of them. Returns all the caller's mutes."""
    records = monitor.store.records
    if request.seconds:
        if request.id and not (records.watch(user, request.id) or records.session(user, request.id)):
            raise HTTPException(404, f"you have no watch or session called {request.id}")
        if request.rule and request.rule not in (rules := _rules(monitor)):
            raise HTTPException(404, f"no rule, watch or session is called {request.rule}; rules: {', '.join(rules)}")
    monitor.store.mutes.set(user, request, request.seconds)
    return list(monitor.store.mutes.active(user).active)


def _rules(monitor: Monitor) -> list[str]:
    settings = monitor.settings()
    return sorted({*MEANINGS, *settings.supervisor.rules, *(entry.kind for entry in settings.signatures.values())})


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
