"""Puts the API and the dashboard together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from runtend import __version__
from runtend.monitor.api.context import Monitor
from runtend.monitor.api.errors import add_error_handlers
from runtend.monitor.api.limits.body_limit import BodyLimit
from runtend.monitor.api.limits.throttle import Throttle
from runtend.monitor.api.routes import (
    destinations,
    feedback,
    glance,
    health,
    lessons,
    links,
    metrics,
    mutes,
    sessions,
    settings,
    status,
    tokens,
    watches,
)
from runtend.monitor.dashboard import add_dashboard

ROUTERS = [
    links.router,
    status.router,
    glance.router,
    watches.router,
    sessions.router,
    feedback.router,
    lessons.router,
    settings.router,
    mutes.router,
    destinations.router,
    tokens.router,
    health.router,
    metrics.router,
]


def create_app(monitor: Monitor) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with monitor.long_polls.subscribed(monitor.store.outbox):
            yield

    # FastAPI's documentation pages are off, because they load scripts from other sites.
    app = FastAPI(title="runtend", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.monitor = monitor
    app.add_middleware(BodyLimit)
    app.add_middleware(Throttle, settings=monitor.base_settings, tokens=monitor.store.tokens)
    add_error_handlers(app)
    for router in ROUTERS:
        app.include_router(router)
    add_dashboard(app)
    return app
