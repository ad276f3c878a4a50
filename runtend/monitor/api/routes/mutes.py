"""A member's mutes."""

from fastapi import APIRouter, HTTPException

from runtend.detect.all_rules import kinds_to_mute
from runtend.monitor.api.bodies import MuteBody
from runtend.monitor.api.context import Monitor, Owner, TheMonitor
from runtend.protocol.mutes import Mute, Scope

router = APIRouter(prefix="/v1", tags=["settings"])


@router.put("/mutes")
def mute(request: MuteBody, user: Owner, monitor: TheMonitor) -> list[Mute]:
    """Silence a rule, a watch or session, or a rule in one of them. Return all the caller's mutes."""
    if request.seconds:  # A mute can be lifted even when what it covered is gone.
        _check_that_it_exists(request, user, monitor)
    monitor.store.mutes.set(user, request, request.seconds)
    return list(monitor.store.mutes.active(user).active)


def _check_that_it_exists(scope: Scope, user: str, monitor: Monitor) -> None:
    records = monitor.store.records
    if scope.id and not records.watch(user, scope.id) and not records.session(user, scope.id):
        raise HTTPException(404, f"you have no watch or session called {scope.id}")
    rules = kinds_to_mute(monitor.settings())
    if scope.rule and scope.rule not in rules:
        raise HTTPException(404, f"no rule, watch or session is called {scope.rule}; rules: {', '.join(rules)}")
