"""The page of one watch and that of one session, and what can be done from them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from runtend.detect.sessions.status import supervision
from runtend.monitor.api.bodies import FeedbackBody, MuteBody
from runtend.monitor.api.context import Monitor, TheMonitor, reachable_user
from runtend.monitor.api.routes import feedback, mutes, sessions, watches
from runtend.monitor.dashboard.chart import plot
from runtend.monitor.dashboard.login import CsrfChecked, LoggedIn
from runtend.monitor.dashboard.render import PageRoute, page, redirect
from runtend.monitor.dashboard.timeline import timeline
from runtend.protocol.events import Id
from runtend.protocol.feedback import Rating
from runtend.protocol.mutes import MAX_MUTE_S

router = APIRouter(route_class=PageRoute)


@router.get("/watches/{owner}/{name}")
def watch_page(owner: str, name: str, request: Request, visitor: LoggedIn, monitor: TheMonitor) -> Response:
    watch = watches.watch_status(name, reachable_user(visitor.caller, owner), monitor)
    # A page that was left open refreshes itself with nobody looking.
    if watch.unnoticed and "runtend-refresh" not in request.headers:
        watches.mark_seen(name, owner, monitor)

    now = monitor.store.now()
    session = monitor.store.records.supervised(owner, watch.session)
    if session:
        steps = supervision(session, monitor.settings(), now).steps
    else:
        steps = []
    return page(
        "watch.html",
        visitor=visitor,
        now=now,
        watch=watch,
        plot=plot(watch),
        timeline=timeline(watch, steps),
        ratings=_ratings(monitor, owner),
    )


@router.get("/sessions/{owner}/{name}")
def session_page(owner: str, name: str, visitor: LoggedIn, monitor: TheMonitor) -> Response:
    session = sessions.session_status(name, reachable_user(visitor.caller, owner), monitor)
    outcomes = {}
    if session.supervision:
        outcomes = {steer.id: steer.outcome for steer in session.supervision.steers}
    return page(
        "session.html",
        visitor=visitor,
        now=monitor.store.now(),
        session=session,
        outcomes=outcomes,
        ratings=_ratings(monitor, owner),
    )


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
    user = reachable_user(visitor.caller, owner)
    if rating == "undo":
        feedback.undo(message, user, monitor)
    else:
        feedback.rate(message, FeedbackBody(rating=rating), user, monitor)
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
    mutes.mute(MuteBody(id=name, seconds=seconds), reachable_user(visitor.caller, owner), monitor)
    return redirect(f"/{kind}/{owner}/{name}")


@router.post("/watches/{owner}/{name}/check")
def check_now(owner: str, name: str, visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    watches.check_now(name, reachable_user(visitor.caller, owner), monitor)
    return redirect(f"/watches/{owner}/{name}")


@router.post("/watches/{owner}/{name}/dismiss")
def stop_watching(owner: str, name: str, visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    watches.stop_watching(name, reachable_user(visitor.caller, owner), monitor)
    return redirect(f"/watches/{owner}/{name}")


def _ratings(monitor: Monitor, owner: str) -> dict[str, Rating]:
    return {rating.message: rating for rating in monitor.store.ratings.all(owner)}
