import json
import time
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from runtend.cli import options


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
    chosen = useful + wrong + undo
    if chosen > 1 or bool(message) != bool(chosen or export) or (undo and export):
        raise typer.BadParameter("give a message with one of --useful, --wrong and --undo, or nothing for the list")
    from runtend.cli.connect import connect
    from runtend.cli.replay.cases import export_case
    from runtend.link.sessions.agent_shell import agent_session_id
    from runtend.protocol.feedback import Rating
    from runtend.protocol.status_text import describe_rating

    client = connect()
    name = (message or "").strip().rstrip(":")
    path = f"/v1/feedback/{quote(name, safe='')}"
    if undo:
        found = [client.call("DELETE", path)]
    elif chosen:
        found = [client.call("PUT", path, {"rating": "wrong" if wrong else "useful", "agent": agent_session_id()})]
    else:
        found = [rating for rating in client.call("GET", "/v1/feedback") if name in ("", rating["message"])]
    ratings = [Rating.model_validate(rating) for rating in found]
    if export and not ratings:
        raise typer.BadParameter("a case needs a label, so add --useful or --wrong")
    lines = [f"{'Undone: ' * undo}{describe_rating(rating, time.time())}" for rating in ratings]
    if export:
        lines.append(f"Wrote {export_case(ratings[0], client, export)}. Read it before you share it.")
    print(json.dumps(found, indent=2) if as_json else "\n".join(lines) or "No message has been rated.")
