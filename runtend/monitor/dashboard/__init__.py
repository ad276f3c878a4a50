"""The dashboard. Its pages are rendered on the server, by calling the API's own routes."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from runtend.monitor.dashboard import (
    detail_pages,
    list_page,
    login,
    marking_seen,
    memory_page,
    overview_page,
    settings_page,
    team_page,
    week_page,
)

PAGES = [
    login.router,
    overview_page.router,
    list_page.router,
    detail_pages.router,
    marking_seen.router,
    week_page.router,
    memory_page.router,
    settings_page.router,
    team_page.router,
]


def add_dashboard(app: FastAPI) -> None:
    for router in PAGES:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[(__name__, "static")]))
