"""The buttons that take sessions and jobs out of what needs attention."""

from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, HTTPException, Response

from runtend.monitor.api.context import TheMonitor, reachable_user
from runtend.monitor.api.routes import sessions, watches
from runtend.monitor.dashboard.login import CsrfChecked, WayBack
from runtend.monitor.dashboard.render import PageRoute, redirect
from runtend.monitor.store.limits import MAX_FINISHED_WATCHES, MAX_LIVE_WATCHES, MAX_SESSIONS
from runtend.protocol.filters import Filter

router = APIRouter(route_class=PageRoute)

MOST_OF_A_MEMBER = MAX_LIVE_WATCHES + MAX_FINISHED_WATCHES + MAX_SESSIONS


@router.post("/{kind}/{owner}/{name}/seen")
def mark_one_seen(
    kind: Literal["watches", "sessions"],
    owner: str,
    name: str,
    back: WayBack,
    visitor: CsrfChecked,
    monitor: TheMonitor,
) -> Response:
    user = reachable_user(visitor.caller, owner)
    if kind == "sessions":
        sessions.mark_session_seen(name, user, monitor)
    else:
        watches.mark_seen(name, user, monitor)
    return redirect(back)


@router.post("/seen")
def mark_mine_seen(back: WayBack, visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    caller = visitor.caller
    all_mine = Filter.model_construct(owner=caller.name, limit=MOST_OF_A_MEMBER)
    for subject in monitor.store.catalogue.needing_attention(caller, all_mine).subjects:
        with suppress(HTTPException):  # It has been deleted meanwhile.
            if subject.is_session:
                sessions.mark_session_seen(subject.id, caller.name, monitor)
            else:
                watches.mark_seen(subject.id, caller.name, monitor)
    return redirect(back)
