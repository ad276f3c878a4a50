"""Server-rendered pages over the same functions as the API."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from runtend.api.dashboard import login, memory_page, pages, settings_page

PAGES = [login.router, pages.router, memory_page.router, settings_page.router]


def add_dashboard(app: FastAPI) -> None:
    for router in PAGES:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[(__name__, "static")]))
