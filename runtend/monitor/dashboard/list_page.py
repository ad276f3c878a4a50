"""The lists through which every watch and every session can be found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from runtend.monitor.api.context import TheMonitor
from runtend.monitor.dashboard.login import LoggedIn
from runtend.monitor.dashboard.render import PageRoute, page
from runtend.monitor.dashboard.shown import shown
from runtend.monitor.store.watches.catalogue import Catalogue, Found
from runtend.protocol.filters import Filter, SessionFilter, SessionState, WatchFilter, WatchState
from runtend.protocol.status import TokenInfo

router = APIRouter(route_class=PageRoute)


@dataclass(frozen=True)
class Listing:
    title: str
    filter: type[Filter]
    states: tuple[str, ...]
    find: Callable[[Catalogue, TokenInfo, Any], Found]


LISTINGS = {
    "/watches": Listing("Jobs", WatchFilter, get_args(WatchState), Catalogue.watches),
    "/sessions": Listing("Sessions", SessionFilter, get_args(SessionState), Catalogue.sessions),
    "/attention": Listing("Needs attention", Filter, (), Catalogue.needing_attention),
}


@router.get("/watches")
@router.get("/sessions")
@router.get("/attention")
def list_page(request: Request, visitor: LoggedIn, monitor: TheMonitor) -> Response:
    path = request.scope["route"].path
    listing = LISTINGS[path]
    try:
        wanted = listing.filter.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None

    catalogue = monitor.store.catalogue
    found = listing.find(catalogue, visitor.caller, wanted)
    return page(
        "list.html",
        visitor=visitor,
        path=path,
        listing=listing,
        wanted=wanted,
        found=shown(found, visitor.caller, monitor),
        now=monitor.store.now(),
        projects=catalogue.projects(visitor.caller),
    )
