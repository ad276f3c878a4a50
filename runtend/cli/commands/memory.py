"""`runtend memory`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from runtend.cli import options

if TYPE_CHECKING:
    from runtend.protocol.lessons import Lesson

app = typer.Typer(help="What fixed things before.", no_args_is_help=True)


def _show(lessons: list["Lesson"], as_json: bool) -> None:
    from runtend.cli.printing import show
    from runtend.detect.memory.lessons import describe_lessons

    show(lessons, describe_lessons, as_json)


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="An error, or a few words.")],
    limit: Annotated[int, typer.Option(min=1, max=50)] = 5,
    as_json: options.Json = False,
) -> None:
    """Find your lessons and the team's shared ones, best first."""
    from runtend.cli.connect import connect

    _show(connect().search_lessons(" ".join(query), limit), as_json)


@app.command("list")
def list_lessons(
    limit: Annotated[int, typer.Option(min=1)] = 20,
    as_json: options.Json = False,
    owner: options.Owner = "",
    project: options.Project = "",
    within: options.Within = None,
    page: Annotated[int | None, typer.Option(min=1)] = None,
) -> None:
    """Show your newest lessons. With a filter, the team's shared ones too."""
    from runtend.cli.connect import connect
    from runtend.protocol.filters import Filter

    filters = {"owner": owner, "project": project, "within_s": within, "page": page}
    if any(filters.values()):
        lessons = connect().find_lessons(Filter.of(filters | {"limit": limit})).lessons
    else:
        lessons = connect().lessons(limit)
    _show(lessons, as_json)


@app.command()
def forget(lesson: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Delete a lesson of yours."""
    from runtend.cli.connect import connect

    connect().forget_lesson(lesson)


@app.command()
def export() -> None:
    """Print all your lessons as JSON Lines."""
    from runtend.cli.connect import connect
    from runtend.protocol.lessons import MAX_LESSONS
    from runtend.protocol.model import as_json

    for lesson in connect().lessons(MAX_LESSONS):
        print(json.dumps(as_json(lesson)))


@app.command()
def projects(as_json: options.Json = False) -> None:
    """Show your projects, and which of them you share."""
    from runtend.cli.connect import connect
    from runtend.cli.memory.sharing import describe_projects
    from runtend.cli.printing import show

    show(connect().projects(), describe_projects, as_json)


@app.command()
def share(
    project: Annotated[str, typer.Argument(help="`.` for the one that you are in, or its name, or its id.")],
    off: Annotated[bool, typer.Option("--off", help="Stop sharing.")] = False,
) -> None:
    """Let the team's agents find your lessons of a project."""
    from runtend.cli.connect import connect
    from runtend.cli.memory.sharing import start_sharing, stop_sharing

    if off:
        print(stop_sharing(project, connect()))
    else:
        print(start_sharing(project, connect()))
