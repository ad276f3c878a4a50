"""The overview, and the lists that reach every watch and session."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from runtend.monitor.api.context import TheMonitor
from runtend.monitor.api.routes import status
from runtend.monitor.dashboard.login import CsrfChecked, LoggedIn
from runtend.monitor.dashboard.render import PageRoute, page, redirect
from runtend.monitor.store.limits import MAX_FINISHED_WATCHES
from runtend.protocol.filters import Filter, SessionFilter, WatchFilter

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
        troubled=status.find_watches(WatchFilter(state="attention"), caller, monitor),
        running=status.find_watches(WatchFilter(state="ok", limit=SHOWN_ROWS), caller, monitor),
        finished=status.find_watches(WatchFilter(state="finished", limit=SHOWN_ROWS), caller, monitor),
        stuck=status.find_sessions(SessionFilter(state="stuck", limit=SHOWN_ROWS), caller, monitor),
        sessions=status.find_sessions(SessionFilter(limit=SHOWN_ROWS), caller, monitor),
        judge=status.judge_status(monitor, caller.name),
        budget=judge.daily_tokens,
        load=load,
        problem=load.problem(judge.timeout_s),
    )


@router.post("/seen")
def mark_mine_seen(visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    for record in monitor.store.records.watches(visitor.caller.name, MAX_FINISHED_WATCHES):
        if record.unnoticed:
            monitor.store.streams.notice(record.owner, record.spec.watch)
    return redirect("/")


@router.get("/watches")
def watches(wanted: Annotated[WatchFilter, Query()], visitor: LoggedIn, monitor: TheMonitor) -> Response:
    return _listing("watches.html", wanted, status.find_watches(wanted, visitor.caller, monitor), visitor, monitor)


@router.get("/sessions")
def sessions(wanted: Annotated[SessionFilter, Query()], visitor: LoggedIn, monitor: TheMonitor) -> Response:
    return _listing("sessions.html", wanted, status.find_sessions(wanted, visitor.caller, monitor), visitor, monitor)


def _listing(template: str, wanted: Filter, found: object, visitor: LoggedIn, monitor: TheMonitor) -> Response:
    projects = monitor.store.catalogue.projects(visitor.caller)
    return page(template, visitor=visitor, wanted=wanted, found=found, projects=projects)
