"""Puts the API together."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError

from runtend import __version__
from runtend.api import (
    health_routes,
    judge_routes,
    lesson_routes,
    link_routes,
    mute_routes,
    refusals,
    settings_routes,
    status_routes,
    token_routes,
)
from runtend.api.context import Monitor
from runtend.api.dashboard import add_dashboard
from runtend.api.throttle import Throttle
from runtend.store import StoreError

ROUTERS = [
    link_routes.router,
    status_routes.router,
    judge_routes.router,
    mute_routes.router,
    lesson_routes.router,
    settings_routes.router,
    token_routes.router,
    health_routes.router,
]


def create_app(monitor: Monitor) -> FastAPI:
    @asynccontextmanager
    async def listening(_: FastAPI) -> AsyncIterator[None]:
        loop, stop = asyncio.get_running_loop(), threading.Event()

        def ring(user: str, session: str) -> None:
            if not stop.is_set():
                loop.call_soon_threadsafe(monitor.bell.ring, user, session)

        threading.Thread(target=monitor.store.outbox.listen, args=(ring, stop), daemon=True).start()
        yield
        stop.set()

    # FastAPI's documentation pages load scripts from other sites.
    app = FastAPI(title="runtend", version=__version__, lifespan=listening, docs_url=None, redoc_url=None)
    app.state.monitor = monitor
    app.add_middleware(refusals.BodyLimit)
    app.add_middleware(Throttle, settings=monitor.base_settings)
    app.exception_handler(RequestValidationError)(refusals.name_the_fields)
    app.exception_handler(StoreError)(refusals.store_unavailable)
    for router in ROUTERS:
        app.include_router(router)
    add_dashboard(app)
    return app
