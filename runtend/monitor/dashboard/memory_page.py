"""Lessons: finding, deleting and sharing them."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from runtend.monitor.api.bodies import SharingBody
from runtend.monitor.api.context import TheMonitor, reachable_user
from runtend.monitor.api.routes import lessons as routes
from runtend.monitor.dashboard.login import CsrfChecked, LoggedIn, WayBack
from runtend.monitor.dashboard.render import PageRoute, page, redirect
from runtend.protocol.filters import Filter
from runtend.protocol.lessons import MAX_PROJECT

router = APIRouter(prefix="/memory", route_class=PageRoute)


@router.get("")
def memory_page(wanted: Annotated[Filter, Query()], visitor: LoggedIn, monitor: TheMonitor) -> Response:
    return page(
        "memory.html",
        visitor=visitor,
        wanted=wanted,
        found=routes.find_lessons(wanted, visitor.caller, monitor),
        projects=monitor.store.lessons.projects(visitor.caller.name),
    )


@router.post("/share")
def share(
    project: Annotated[str, Form(min_length=1, max_length=MAX_PROJECT)],
    shared: Annotated[bool, Form()],
    back: WayBack,
    visitor: CsrfChecked,
    monitor: TheMonitor,
) -> Response:
    routes.share_project(SharingBody(project=project, shared=shared), visitor.caller, monitor)
    return redirect(back)


@router.post("/{owner}/{lesson}/forget")
def forget(owner: str, lesson: str, back: WayBack, visitor: CsrfChecked, monitor: TheMonitor) -> Response:
    routes.forget_lesson(lesson, visitor.caller, reachable_user(visitor.caller, owner), monitor)
    return redirect(back)
