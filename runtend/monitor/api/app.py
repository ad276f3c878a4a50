"""Puts the API together, with its answers to bad input and to a failing Redis."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from runtend import __version__
from runtend.monitor.api.context import Monitor
from runtend.monitor.api.limits import BodyLimit, Throttle
from runtend.monitor.api.routes import destinations as destination_routes
from runtend.monitor.api.routes import feedback as feedback_routes
from runtend.monitor.api.routes import health as health_routes
from runtend.monitor.api.routes import lessons as lesson_routes
from runtend.monitor.api.routes import links as link_routes
from runtend.monitor.api.routes import settings as settings_routes
from runtend.monitor.api.routes import status as status_routes
from runtend.monitor.api.routes import tokens as token_routes
from runtend.monitor.dashboard import add_dashboard
from runtend.monitor.dashboard.render import page
from runtend.monitor.store import StoreError, is_full
from runtend.text.display import brief

ROUTERS = [
    routes.router
    for routes in (
        link_routes,
        status_routes,
        feedback_routes,
        lesson_routes,
        settings_routes,
        destination_routes,
        token_routes,
        health_routes,
    )
]


def create_app(monitor: Monitor) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with monitor.long_polls.subscribed(monitor.store.outbox):
            yield

    # FastAPI's documentation pages load scripts from other sites.
    app = FastAPI(title="runtend", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.monitor = monitor
    app.add_middleware(BodyLimit)
    app.add_middleware(Throttle, settings=monitor.base_settings, tokens=monitor.store.tokens)
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(StoreError)(_store_unavailable)
    for router in ROUTERS:
        app.include_router(router)
    add_dashboard(app)
    return app


def _is_for_a_person(request: Request) -> bool:
    return not request.url.path.startswith("/v1/") and "text/html" in request.headers.get("accept", "")


async def _refused(request: Request, error: HTTPException) -> Response:
    if not _is_for_a_person(request):
        return await http_exception_handler(request, error)
    words = {404: "there is no such page", 405: "this address is not a page that can be opened"}
    return page("refused.html", error.status_code, detail=words.get(error.status_code, error.detail))


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    """Unlike FastAPI's own answer, this echoes no input, and tells a link which events to give up on."""
    problems = error.errors()
    # A place can hold a name of the caller's choosing.
    named = [
        f"{brief('.'.join(map(str, p['loc'][1:] or p['loc'])), 120)}: {brief(p['msg'], 200)}" for p in problems[:5]
    ]
    if _is_for_a_person(request):
        return page("refused.html", 422, detail="; ".join(named))
    bad_events = {p["loc"][2] for p in problems if p["loc"][:2] == ("body", "events") and len(p["loc"]) > 2}
    return JSONResponse({"detail": "; ".join(named), "bad_events": sorted(bad_events)}, 422)


async def _store_unavailable(request: Request, error: Exception) -> Response:
    full = "the monitor's Redis is full: an admin must raise its maxmemory, or free its disk"
    return await _refused(request, HTTPException(503, full if is_full(error) else "the monitor cannot use its Redis"))
