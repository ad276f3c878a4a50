"""Server-rendered pages over the same functions as the API."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from runtend.monitor.dashboard import lists, login, memory_page, pages, settings_page, team_page, week_page

PAGES = [part.router for part in (login, lists, pages, week_page, memory_page, settings_page, team_page)]


def add_dashboard(app: FastAPI) -> None:
    for router in PAGES:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[(__name__, "static")]))
