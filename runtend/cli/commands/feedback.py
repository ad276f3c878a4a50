"""`runtend feedback`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from runtend.cli import options

if TYPE_CHECKING:
    from runtend.protocol.feedback import Rating


def feedback(
    message: Annotated[str | None, typer.Argument(metavar="[MESSAGE]", help="The id in its first line.")] = None,
    useful: Annotated[bool, typer.Option("--useful", help="It was right.")] = False,
    wrong: Annotated[bool, typer.Option("--wrong", help="It was not. Do not say it of this job again.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take a rating back.")] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write a redacted case there, which `make eval` reads.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Rate a reminder or a steer. With no message, list the ratings."""
    choices = [useful, wrong, undo]
    needs_a_message = any(choices) or export is not None
    conflicting = choices.count(True) > 1 or (undo and export is not None)
    if conflicting or bool(message) != needs_a_message:
        raise typer.BadParameter("give a message with one of --useful, --wrong and --undo, or nothing for the list")
    from runtend.cli.connect import connect
    from runtend.cli.printing import show
    from runtend.cli.replay.cases import export_case
    from runtend.hosts.agent_shell import agent_session_id

    client = connect()
    name = (message or "").strip().rstrip(":")
    if undo:
        ratings = [client.undo_rating(name)]
    elif useful or wrong:
        ratings = [client.rate(name, useful=useful, agent=agent_session_id())]
    else:
        ratings = [rating for rating in client.ratings() if name in ("", rating.message)]

    case = None
    if export:
        if not ratings:
            raise typer.BadParameter("a case needs a label, so add --useful or --wrong")
        case = export_case(ratings[0], client, export)
    show(ratings, lambda found: _describe(found, undo, case), as_json)


def _describe(ratings: list["Rating"], undone: bool, case: Path | None) -> str:
    from runtend.protocol.wording.phrases import describe_rating

    lines = [describe_rating(rating, time.time()) for rating in ratings]
    if undone:
        lines = [f"Undone: {line}" for line in lines]
    if case:
        lines.append(f"Wrote {case}. Read it before you share it.")
    return "\n".join(lines) or "No message has been rated."
