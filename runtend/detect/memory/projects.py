"""A member's projects, and which of them a name means.

Lessons are filed under a repository, which always has a slash in it. Those from before format 3 are filed under a
folder's name. No new lesson joins them, so a share of that name reaches nothing that it did not reach before.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from runtend.protocol.events import SessionOpened
from runtend.protocol.lessons import EARLIER, Project, last_part


class Folder(NamedTuple):
    """The folder that some lessons, or a session, came from."""

    name: str
    repository: str
    lessons: int = 0


class UnknownProjectError(Exception):
    pass


class AmbiguousProjectError(Exception):
    def __init__(self, reason: str, choices: list[Project]) -> None:
        super().__init__(reason)
        self.choices = choices


def folder_of(opened: SessionOpened) -> Folder:
    """Return the session's folder. One that is in no repository is known by its machine and its path."""
    if opened.repository:
        return Folder(opened.project or last_part(opened.repository), opened.repository)
    if not opened.project:
        return Folder("", "")
    return Folder(opened.project, f"{opened.machine}:{_project_path(opened)}")


def _project_path(opened: SessionOpened) -> str:
    cwd = PurePosixPath("/", opened.cwd.replace("\\", "/"))
    for place in (cwd, *cwd.parents):
        if place.name == opened.project:
            return str(place)
    return f"{str(cwd).rstrip('/')}/{opened.project}"


def project_id(name: str, repository: str) -> str:
    return repository or EARLIER + name


def gather(folders: Iterable[Folder], shared: Collection[str]) -> list[Project]:
    """Group the folders into projects. `shared` holds the keys of those that are shared.

    A project stays listed while it is shared, even with nothing left in it.
    """
    known = [folder for folder in folders if folder.name]
    keys = {folder.repository or folder.name for folder in known}
    known += [_known_only_by(key) for key in shared if key not in keys]

    names: defaultdict[str, set[str]] = defaultdict(set)
    lessons: Counter[str] = Counter()
    for folder in known:
        name = project_id(folder.name, folder.repository)
        names[name].add(folder.name)
        lessons[name] += folder.lessons

    projects = []
    for name in names:
        project = Project(id=name, names=sorted(names[name]), earlier=name.startswith(EARLIER), lessons=lessons[name])
        projects.append(project.model_copy(update={"shared": project.key in shared}))
    return sorted(projects, key=lambda project: (project.names, project.earlier, project.id))


def to_share(wanted: str, projects: Sequence[Project], here: Project | None = None) -> Project:
    """Return the one project that `wanted` names. `here` is the project that the person stands in."""
    meant = _meant(wanted, projects, here)
    if not meant:
        raise UnknownProjectError
    if len(meant) > 1:
        raise AmbiguousProjectError("more than one of your projects has that name", meant)
    (project,) = meant
    if project.earlier and not project.shared and wanted != project.id:
        raise AmbiguousProjectError("lessons from before 0.3.0 may be from any folder of that name", meant)
    return project


def to_stop_sharing(wanted: str, projects: Sequence[Project], here: Project | None = None) -> Project | None:
    """Return the one shared project that `wanted` names, or None if it names none."""
    shared = [project for project in projects if project.shared]
    if here and wanted != "." and here.id not in {project.id for project in shared}:
        here = None  # The name can then only mean another.
    meant = _meant(wanted, shared, here)
    if len(meant) > 1:
        raise AmbiguousProjectError("more than one of the projects that you share has that name", meant)
    if meant:
        return meant[0]
    return None


def _meant(wanted: str, projects: Sequence[Project], here: Project | None) -> list[Project]:
    exact = [project for project in projects if project.id == wanted]
    if exact:
        return exact
    if here and (wanted in (".", here.id) or here.is_called(wanted)):
        return [here]
    return [project for project in projects if project.is_called(wanted)]


def _known_only_by(key: str) -> Folder:
    if "/" in key:
        return Folder(last_part(key), key)
    return Folder(key, "")
