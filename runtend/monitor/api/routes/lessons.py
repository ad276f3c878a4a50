"""Lessons. Not even an admin reads another member's here, unless they are shared."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from runtend.detect.memory.projects import AmbiguousProjectError, UnknownProjectError, to_share, to_stop_sharing
from runtend.monitor.api.bodies import SearchBody, SharingBody
from runtend.monitor.api.context import Caller, Owner, TheMonitor
from runtend.monitor.store.limits import MAX_SESSIONS
from runtend.protocol.filters import Filter
from runtend.protocol.lessons import MAX_LESSONS, Lesson, LessonPage, Project, Sharing

router = APIRouter(prefix="/v1", tags=["memory"])

USUAL_LIMIT = 50


@router.get("/lessons")
def list_lessons(
    caller: Caller, monitor: TheMonitor, limit: Annotated[int, Query(ge=1, le=MAX_LESSONS)] = USUAL_LIMIT
) -> list[Lesson]:
    """List the caller's own lessons, the newest first."""
    return monitor.store.lessons.newest(caller.name, limit)


@router.get("/lessons/page")
def find_lessons(wanted: Annotated[Filter, Query()], caller: Caller, monitor: TheMonitor) -> LessonPage:
    """List the caller's own lessons and the shared ones: the best first, or with no query the newest."""
    total, lessons = monitor.store.lessons.find(caller.name, wanted)
    return LessonPage(total=total, lessons=lessons)


@router.post("/lessons/search")
def search_lessons(search: SearchBody, caller: Caller, monitor: TheMonitor) -> list[Lesson]:
    """Search the caller's own lessons and the shared ones. The query is in the body, and so in no proxy's log."""
    return monitor.store.lessons.search(caller.name, search.query, search.limit)


@router.delete("/lessons/{lesson}")
def forget_lesson(lesson: str, caller: Caller, owner: Owner, monitor: TheMonitor) -> dict[str, str]:
    """Delete a lesson. An admin may name the `owner` of a shared one."""
    lessons = monitor.store.lessons
    may_delete = owner == caller.name or lessons.is_shared(owner, lesson)
    if not may_delete or not lessons.forget(owner, [lesson]):
        raise HTTPException(404, "you have no lesson with this id")
    return {"forgotten": lesson}


@router.get("/projects")
def list_projects(caller: Caller, monitor: TheMonitor) -> list[Project]:
    """List the caller's projects that have lessons or a session, or are shared."""
    sessions = monitor.store.records.sessions(caller.name, MAX_SESSIONS)
    return monitor.store.lessons.projects(caller.name, [session.opened for session in sessions])


@router.put("/sharing")
def share_project(sharing: SharingBody, caller: Caller, monitor: TheMonitor) -> list[str]:
    """Share the caller's lessons of a project, present and future, or stop. Return the names of those they share.

    A name that could mean several projects is refused with 409.
    """
    projects = list_projects(caller, monitor)
    try:
        project = _chosen(sharing, projects)
    except UnknownProjectError:
        raise HTTPException(404, f"you have no such project; yours are: {_ids(projects) or 'none yet'}") from None
    except AmbiguousProjectError as error:
        raise HTTPException(409, f"{error}; name one of: {_ids(error.choices)}") from None
    if project:
        monitor.store.lessons.share(caller.name, project.key, shared=sharing.shared)

    shared_names: set[str] = set()
    for project in list_projects(caller, monitor):
        if project.shared:
            shared_names.update(project.names)
    return sorted(shared_names)


def _chosen(sharing: Sharing, projects: list[Project]) -> Project | None:
    if not sharing.shared:
        return to_stop_sharing(sharing.project, projects)
    if sharing.new and "/" in sharing.project:
        return to_share(sharing.project, projects, here=Project(id=sharing.project, names=[]))
    return to_share(sharing.project, projects)


def _ids(projects: list[Project]) -> str:
    return ", ".join(project.id for project in projects)
