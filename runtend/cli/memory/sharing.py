"""`runtend memory share`. The project is chosen here, since the monitor cannot know which folder the person is in."""

import os
import shlex
from pathlib import Path

from runtend.detect.memory.projects import AmbiguousProjectError, UnknownProjectError, to_share, to_stop_sharing
from runtend.errors import RuntendError
from runtend.link.privacy import is_under
from runtend.link.sessions.project import project_of, repository_of
from runtend.protocol.client import MonitorApi
from runtend.protocol.lessons import Project
from runtend.system.home import Home
from runtend.system.settings_file import load_settings
from runtend.text.display import printable
from runtend.text.secrets import Redactor


def start_sharing(wanted: str, client: MonitorApi) -> str:
    projects = client.projects()
    try:
        chosen = to_share(wanted, projects, _here(wanted))
    except UnknownProjectError:
        if not projects:
            raise RuntendError("you have no projects yet; run `runtend memory share .` inside one") from None
        raise RuntendError(_offer("you have no such project. Yours are:", projects)) from None
    except AmbiguousProjectError as error:
        raise RuntendError(_offer(f"{error}. Say which you mean:", error.choices)) from None
    client.share(chosen.id, shared=True)

    projects = client.projects()
    lines = [_summary(projects)]
    private = [project for project in _namesakes(chosen, projects) if not project.shared]
    if private:
        lines.append(_offer("These have the same name, and stay private unless you share them too:", private))
    return "\n".join(lines)


def stop_sharing(wanted: str, client: MonitorApi) -> str:
    try:
        chosen = to_stop_sharing(wanted, client.projects(), _here(wanted))
    except AmbiguousProjectError as error:
        raise RuntendError(_offer(f"{error}. Say which you mean:", error.choices, "--off")) from None
    if not chosen:
        return _summary(client.projects())
    client.share(chosen.id, shared=False)

    projects = client.projects()
    lines = [_summary(projects)]
    shared = [project for project in _namesakes(chosen, projects) if project.shared]
    if shared:
        lines.append(_offer("These have the same name, and stay shared unless you stop them too:", shared, "--off"))
    return "\n".join(lines)


def describe_projects(projects: list[Project]) -> str:
    lines = [f"{printable(project.id)}  ({_facts(project)})" for project in projects]
    return "\n".join(lines) or "You have no projects yet."


def _here(wanted: str) -> Project | None:
    """Return the current folder's project, as a session that began there would name it."""
    home = Home.from_environment()
    settings = load_settings(home)
    try:
        folder = Path.cwd()
    except FileNotFoundError:  # It was deleted, which matters only to `.`.
        return None
    if is_under(folder, settings.link.exclude):
        if wanted == ".":
            raise RuntendError("this folder is in link.exclude, so nothing about it is sent to the monitor")
        return None
    redactor = Redactor(settings.redact.patterns, os.environ)
    return Project(id=repository_of(folder, home, redactor), names=[project_of(folder)])


def _namesakes(chosen: Project, projects: list[Project]) -> list[Project]:
    return [project for project in projects if project.lessons and any(map(chosen.is_called, project.names))]


def _summary(projects: list[Project]) -> str:
    shared = ", ".join(printable(project.id) for project in projects if project.shared)
    return f"You share: {shared or 'nothing'}"


def _offer(heading: str, projects: list[Project], *options: str) -> str:
    lines = [heading]
    for project in projects:
        command = shlex.join(["runtend", "memory", "share", printable(project.id), *options])
        lines.append(f"  {command}  # {_facts(project)}")
    return "\n".join(lines)


def _facts(project: Project) -> str:
    names = printable(" and ".join(project.names))
    if project.lessons == 1:
        lessons = "1 lesson"
    else:
        lessons = f"{project.lessons:,} lessons"
    if project.shared:
        state = "shared"
    else:
        state = "private"
    if project.earlier:
        return f"{state}, {lessons} from before 0.3.0, of any folder called {names}"
    return f"{state}, {lessons}, in {names}"
