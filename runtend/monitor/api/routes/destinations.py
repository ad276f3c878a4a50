"""The places where a member can be told of trouble. Their URLs are secrets, and no answer holds one."""

import re
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import SecretStr

from runtend.monitor.api.context import Caller, Monitor, TheMonitor
from runtend.protocol.destinations import Destination

router = APIRouter(prefix="/v1/escalation", tags=["settings"])


@router.get("/destinations")
def list_destinations(caller: Caller, monitor: TheMonitor) -> list[Destination]:
    picked = _picked(caller.name, monitor)
    return [
        Destination(name=name, scheme=_scheme(url), picked=name in picked)
        for name, url in monitor.settings().escalation.destinations.items()
    ]


@router.post("/test")
def try_destinations(
    caller: Caller,
    monitor: TheMonitor,
    send: bool = True,
    only: Annotated[str | None, Query(description="The name of one of them")] = None,
) -> dict[str, str | None]:
    """Try each of the caller's destinations, and say what is wrong. Without `send`, only the address is checked."""
    names = [name for name in _picked(caller.name, monitor) if only in (None, name)]
    return try_these(names, caller.name, monitor, send=send)


def try_these(names: list[str], user: str, monitor: Monitor, *, send: bool = True) -> dict[str, str | None]:
    from runtend.monitor.notify import check, notify  # Apprise is slow to import.

    urls = {name: url for name, url in monitor.settings().escalation.destinations.items() if name in names}
    if not send:
        return {name: check(url) for name, url in urls.items()}
    return {
        name: notify(url, "[runtend] a test", f"{user} asked for this test of the destination {name}.")
        for name, url in urls.items()
    }


def _picked(user: str, monitor: Monitor) -> list[str]:
    return monitor.store.overrides.preferences(user).destinations(monitor.settings())


def _scheme(url: SecretStr) -> str:
    found = re.match(r"(\w{1,20})://", url.get_secret_value())
    if found:
        return found[1].lower()
    return "unknown"
