"""The lists through which every watch and every session can be found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from runtend.monitor.api.context import Monitor, TheMonitor
from runtend.monitor.api.routes.sessions import find_sessions
from runtend.monitor.api.routes.watches import find_watches
from runtend.monitor.dashboard.login import LoggedIn
from runtend.monitor.dashboard.render import PageRoute, page
from runtend.protocol.filters import Filter, SessionFilter, SessionState, WatchFilter, WatchState
from runtend.protocol.status import SessionPage, TokenInfo, WatchPage

router = APIRouter(route_class=PageRoute)


@dataclass(frozen=True)
class Listing:
    title: str
    filter: type[Filter]
    states: tuple[str, ...]
    find: Callable[[Any, TokenInfo, Monitor], WatchPage | SessionPage]


LISTINGS = {
    "/watches": Listing("Jobs", WatchFilter, get_args(WatchState), find_watches),
    "/sessions": Listing("Sessions", SessionFilter, get_args(SessionState), find_sessions),
}


@router.get("/watches")
@router.get("/sessions")
def list_page(request: Request, visitor: LoggedIn, monitor: TheMonitor) -> Response:
    path = request.scope["route"].path
    listing = LISTINGS[path]
    try:
        wanted = listing.filter.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None

    return page(
        "list.html",
        visitor=visitor,
        path=path,
        listing=listing,
        wanted=wanted,
        found=listing.find(wanted, visitor.caller, monitor),
        projects=monitor.store.catalogue.projects(visitor.caller),
    )
