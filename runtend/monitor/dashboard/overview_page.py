"""The first page, which begins with what needs attention."""

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from runtend.monitor.api.context import TheMonitor
from runtend.monitor.api.routes.status import judge_status
from runtend.monitor.dashboard.login import LoggedIn
from runtend.monitor.dashboard.render import HEADERS, PageRoute, page
from runtend.monitor.dashboard.shown import Shown, shown
from runtend.protocol.filters import Filter, SessionFilter, WatchFilter, WatchState

router = APIRouter(route_class=PageRoute)

SHOWN_ROWS = 10


@router.get("/")
def overview(visitor: LoggedIn, monitor: TheMonitor) -> Response:
    caller = visitor.caller
    catalogue = monitor.store.catalogue
    load = monitor.store.metrics.load()
    judge = monitor.settings().judge

    def others(wanted: WatchFilter | SessionFilter) -> Shown:
        return shown(catalogue.needing_none(caller, wanted), caller, monitor)

    def count_jobs(state: WatchState) -> int:
        return catalogue.watches(caller, WatchFilter(state=state, limit=1)).total

    return page(
        "overview.html",
        visitor=visitor,
        now=monitor.store.now(),
        attention=shown(catalogue.needing_attention(caller, Filter()), caller, monitor),
        running=others(WatchFilter(state="running", limit=SHOWN_ROWS)),
        finished=others(WatchFilter(state="finished", limit=SHOWN_ROWS)),
        sessions=others(SessionFilter(limit=SHOWN_ROWS)),
        healthy_jobs=count_jobs("ok"),
        unjudged_jobs=count_jobs("judge_failing"),
        judge=judge_status(monitor, caller.name),
        budget=judge.daily_tokens,
        load=load,
        problem=load.problem(judge.timeout_s),
    )


@router.get("/needing")
def needing(visitor: LoggedIn) -> Response:
    """Give the number in the tab's title to a page that cannot be fetched again, since it holds a form."""
    return JSONResponse(visitor.needing, headers=HEADERS)
