"""The first page, which begins with what needs attention."""

from fastapi import APIRouter, Response

from runtend.monitor.api.context import TheMonitor
from runtend.monitor.api.routes.sessions import find_sessions
from runtend.monitor.api.routes.status import judge_status
from runtend.monitor.api.routes.watches import find_watches
from runtend.monitor.dashboard.login import CsrfChecked, LoggedIn
from runtend.monitor.dashboard.render import PageRoute, page, redirect
from runtend.monitor.store.limits import MAX_FINISHED_WATCHES
from runtend.protocol.filters import SessionFilter, WatchFilter

router = APIRouter(route_class=PageRoute)

SHOWN_ROWS = 10


@router.get("/")
def overview(visitor: LoggedIn, monitor: TheMonitor) -> Response:
    caller = visitor.caller
    load = monitor.store.metrics.load()
    judge = monitor.settings().judge
    return page(
        "overview.html",
        visitor=visitor,
        now=monitor.store.now(),
        troubled=find_watches(WatchFilter(state="attention"), caller, monitor),
        running=find_watches(WatchFilter(state="ok", limit=SHOWN_ROWS), caller, monitor),
        finished=find_watches(WatchFilter(state="finished", limit=SHOWN_ROWS), caller, monitor),
        stuck=find_sessions(SessionFilter(state="stuck", limit=SHOWN_ROWS), caller, monitor),
        sessions=find_sessions(SessionFilter(limit=SHOWN_ROWS), caller, monitor),
        judge=judge_status(monitor, caller.name),
        budget=judge.daily_tokens,
        load=load,
        problem=load.problem(judge.timeout_s),
    )


@router.post("/seen")
def mark_mine_seen(visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    for record in monitor.store.records.watches(visitor.caller.name, MAX_FINISHED_WATCHES):
        if record.unnoticed:
            monitor.store.streams.mark_seen(record.owner, record.spec.watch, record.standing)
    return redirect("/")
