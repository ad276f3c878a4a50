"""A watch and a session, and what can be done from them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response

from runtend.detect.sessions.status import supervision
from runtend.monitor.api.context import Monitor, TheMonitor, reachable_user
from runtend.monitor.api.routes import status
from runtend.monitor.api.routes.feedback import Feedback, rate, undo
from runtend.monitor.api.routes.settings import MuteRequest, mute
from runtend.monitor.dashboard.chart import plot
from runtend.monitor.dashboard.login import CsrfChecked, LoggedIn
from runtend.monitor.dashboard.render import PageRoute, page, redirect
from runtend.monitor.dashboard.timeline import timeline
from runtend.protocol.events import Id
from runtend.protocol.mutes import MAX_MUTE_S

router = APIRouter(route_class=PageRoute)


@router.get("/watches/{owner}/{name}")
def watch_page(owner: str, name: str, request: Request, visitor: LoggedIn, monitor: TheMonitor) -> Response:
    watch = status.watch_status(name, reachable_user(visitor.caller, owner), monitor)
    # A page that was left open refreshes itself with nobody looking.
    if watch.unnoticed and "runtend-refresh" not in request.headers:
        status.mark_seen(name, owner, monitor)
    session = monitor.store.records.supervised(owner, watch.session)
    if session:
        steps = supervision(session, monitor.settings(), monitor.store.now()).steps
    else:
        steps = []
    shown: dict[str, Any] = {"watch": watch, "plot": plot(watch), "timeline": timeline(watch, steps)}
    return page("watch.html", visitor=visitor, **shown, **_about(monitor, owner))


@router.get("/sessions/{owner}/{name}")
def session_page(owner: str, name: str, visitor: LoggedIn, monitor: TheMonitor) -> Response:
    session = status.session_status(name, reachable_user(visitor.caller, owner), monitor)
    return page("session.html", visitor=visitor, session=session, **_about(monitor, owner))


@router.post("/watches/{owner}/{name}/seen")
def mark_seen(owner: str, name: str, visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    status.mark_seen(name, reachable_user(visitor.caller, owner), monitor)
    return redirect("/")


@router.post("/{kind}/{owner}/{name}/feedback/{message}/{rating}")
def rate_it(
    kind: Literal["watches", "sessions"],
    owner: str,
    name: Id,
    message: Id,
    rating: Literal["useful", "wrong", "undo"],
    visitor: CsrfChecked,
    monitor: TheMonitor,
) -> Response:
    if rating == "undo":
        undo(message, reachable_user(visitor.caller, owner), monitor)
    else:
        rate(message, Feedback(rating=rating), reachable_user(visitor.caller, owner), monitor)
    return redirect(f"/{kind}/{owner}/{name}")


@router.post("/{kind}/{owner}/{name}/mute")
def mute_it(
    kind: Literal["watches", "sessions"],
    owner: str,
    name: Id,
    seconds: Annotated[int, Form(ge=0, le=MAX_MUTE_S)],
    visitor: CsrfChecked,
    monitor: TheMonitor,
) -> Response:
    mute(MuteRequest(id=name, seconds=seconds), reachable_user(visitor.caller, owner), monitor)
    return redirect(f"/{kind}/{owner}/{name}")


@router.post("/watches/{owner}/{name}/check")
def check_now(owner: str, name: str, visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    status.check_now(name, reachable_user(visitor.caller, owner), monitor)
    return redirect(f"/watches/{owner}/{name}")


@router.post("/watches/{owner}/{name}/dismiss")
def stop_watching(owner: str, name: str, visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    status.stop_watching(name, reachable_user(visitor.caller, owner), monitor)
    return redirect(f"/watches/{owner}/{name}")


def _about(monitor: Monitor, owner: str) -> dict[str, Any]:
    return {"now": monitor.store.now(), "ratings": {r.message: r for r in monitor.store.ratings.all(owner)}}
