"""Lessons. Not even an admin reads another member's here, unless they are shared."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from runtend.detect.memory.projects import AmbiguousProjectError, UnknownProjectError, to_share, to_stop_sharing
from runtend.monitor.api.context import Caller, Owner, TheMonitor
from runtend.monitor.store.limits import MAX_SESSIONS
from runtend.protocol.filters import Filter
from runtend.protocol.lessons import MAX_LESSONS, Lesson, Project

router = APIRouter(prefix="/v1", tags=["memory"])

MOST_FOUND = 50
MAX_QUERY = 4000
MAX_PROJECT = 4000  # An id can be made of a machine, a folder and a name.


class Sharing(BaseModel):
    project: str = Field(min_length=1, max_length=MAX_PROJECT, description="Its `id`, or a name that no other has")
    shared: bool
    new: bool = Field(default=False, description="`project` is a repository that need not have had a session yet")


@router.get("/lessons")
def list_lessons(
    caller: Caller, monitor: TheMonitor, limit: Annotated[int, Query(ge=1, le=MAX_LESSONS)] = 50
) -> list[Lesson]:
    """The caller's own, newest first."""
    return monitor.store.lessons.newest(caller.name, limit)


class LessonPage(BaseModel):
    total: int
    lessons: list[Lesson]


@router.get("/lessons/page")
def find_lessons(wanted: Annotated[Filter, Query()], caller: Caller, monitor: TheMonitor) -> LessonPage:
    """The caller's own and the shared ones: the best first, or with no query the newest."""
    total, lessons = monitor.store.lessons.find(caller.name, wanted)
    return LessonPage(total=total, lessons=lessons)


class Search(BaseModel):
    query: str = Field(max_length=MAX_QUERY)
    limit: int = Field(default=5, ge=1, le=MOST_FOUND)


@router.post("/lessons/search")
def search_lessons(search: Search, caller: Caller, monitor: TheMonitor) -> list[Lesson]:
    """The caller's own and the shared ones, best first. The query is in the body, and so in no proxy's log."""
    return monitor.store.lessons.search(caller.name, search.query, search.limit)


@router.delete("/lessons/{lesson}")
def forget_lesson(lesson: str, caller: Caller, owner: Owner, monitor: TheMonitor) -> dict[str, str]:
    """An admin may name the `owner` of a shared one."""
    lessons = monitor.store.lessons
    if not ((owner == caller.name or lessons.is_shared(owner, lesson)) and lessons.forget(owner, [lesson])):
        raise HTTPException(404, "you have no lesson with this id")
    return {"forgotten": lesson}


@router.get("/projects")
def list_projects(caller: Caller, monitor: TheMonitor) -> list[Project]:
    """The caller's projects that have lessons or a session, or are shared."""
    sessions = monitor.store.records.sessions(caller.name, MAX_SESSIONS)
    return monitor.store.lessons.projects(caller.name, [session.opened for session in sessions])


@router.put("/sharing")
def share_project(sharing: Sharing, caller: Caller, monitor: TheMonitor) -> list[str]:
    """Share the caller's lessons of a project, present and future, or stop. Returns the names of those they share.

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
    shared = [project for project in list_projects(caller, monitor) if project.shared]
    return sorted({name for project in shared for name in project.names})


def _chosen(sharing: Sharing, projects: list[Project]) -> Project | None:
    if not sharing.shared:
        return to_stop_sharing(sharing.project, projects)
    if sharing.new and "/" in sharing.project:
        return to_share(sharing.project, projects, here=Project(id=sharing.project, names=[]))
    return to_share(sharing.project, projects)


def _ids(projects: list[Project]) -> str:
    return ", ".join(project.id for project in projects)
