import json
from typing import Annotated, Any
from urllib.parse import quote

import typer

from runtend.cli import options

app = typer.Typer(help="What fixed things before.", no_args_is_help=True)


def _call(method: str, path: str, body: dict[str, Any] | None = None) -> Any:
    from runtend.cli.connect import connect

    return connect().call(method, f"/v1/{path}", body)


def _show(lessons: list[Any], as_json: bool) -> None:
    from runtend.detect.memory.lessons import Lesson, describe_lessons

    print(json.dumps(lessons, indent=2) if as_json else describe_lessons(list(map(Lesson.model_validate, lessons))))


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="An error, or a few words.")],
    limit: Annotated[int, typer.Option(min=1, max=50)] = 5,
    as_json: options.Json = False,
) -> None:
    """Find your lessons and the team's shared ones, best first."""
    _show(_call("POST", "lessons/search", {"query": " ".join(query), "limit": limit}), as_json)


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
    if query := options.filter_query(owner=owner, project=project, within_s=within, page=page):
        _show(_call("GET", f"lessons/page?limit={limit}&{query}")["lessons"], as_json)
    else:
        _show(_call("GET", f"lessons?limit={limit}"), as_json)


@app.command()
def forget(lesson: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Delete a lesson of yours."""
    _call("DELETE", f"lessons/{quote(lesson, safe='')}")


@app.command()
def export() -> None:
    """Print all your lessons as JSON Lines."""
    from runtend.detect.memory.lessons import MAX_LESSONS

    for lesson in _call("GET", f"lessons?limit={MAX_LESSONS}"):
        print(json.dumps(lesson))


@app.command()
def projects(as_json: options.Json = False) -> None:
    """Show your projects, and which of them you share."""
    from runtend.cli.commands.memory_sharing import describe, fetch_projects
    from runtend.cli.connect import connect

    found = fetch_projects(connect())
    if as_json:
        print(json.dumps([project.model_dump() for project in found], indent=2))
    else:
        print("\n".join(map(describe, found)) or "You have no projects yet.")


@app.command()
def share(
    project: Annotated[str, typer.Argument(help="`.` for the one that you are in, or its name, or its id.")],
    off: Annotated[bool, typer.Option("--off", help="Stop sharing.")] = False,
) -> None:
    """Let the team's agents find your lessons of a project."""
    from runtend.cli.commands.memory_sharing import start_sharing, stop_sharing
    from runtend.cli.connect import connect

    if off:
        print(stop_sharing(project, connect()))
    else:
        print(start_sharing(project, connect()))
