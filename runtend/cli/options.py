"""The options that several commands share."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from runtend.cli import values

Given = TypeVar("Given")
Value = TypeVar("Value")


def _checked(read: Callable[[Given], Value]) -> Callable[[Given | None], Value | None]:
    """Return a callback for typer, which reports a reader's `ValueError` as a bad option."""

    def check(given: Given | None) -> Value | None:
        if given is None:
            return None
        try:
            return read(given)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return check


parse_duration = _checked(values.duration)

Purpose = Annotated[str, typer.Option(metavar="TEXT", help="What the job is for.", show_default=False)]
Logs = Annotated[
    list[str] | None,
    typer.Option(
        "--log", metavar="PATH", callback=_checked(values.logs), help="A log file or quoted glob. May be repeated."
    ),
]
QuietFor = Annotated[
    float | None,
    typer.Option(metavar="DURATION", parser=parse_duration, help="How long the job may be silent, such as 45m."),
]
AllowStop = Annotated[bool, typer.Option("--allow-stop", help="Let the jev judge end the job, if settings allow.")]
Notify = Annotated[bool, typer.Option("--notify", help="Tell me when it ends, well or badly.")]
Service = Annotated[
    bool | None,
    typer.Option(
        "--service/--no-service",
        help="Whether it is a server, whose silence is normal. By default the command decides.",
        show_default=False,
    ),
]
Success = Annotated[
    str | None,
    typer.Option(metavar="REGEX", callback=_checked(values.pattern), help="A line that a successful job prints."),
]
Until = Annotated[
    str | None,
    typer.Option(metavar="REGEX", callback=_checked(values.line_pattern), help="Tell me when a line matches this."),
]
WaitUntil = Annotated[
    str | None,
    typer.Option(metavar="REGEX", callback=_checked(values.line_pattern), help="Wait for a line, even an earlier one."),
]
Session = Annotated[
    str | None,
    typer.Option(metavar="ID", callback=_checked(values.session), help="Send the messages to this agent session."),
]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", callback=_checked(values.encoding), help="The output's encoding.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Within = Annotated[
    float | None, typer.Option(metavar="DURATION", parser=parse_duration, help="Only as recent as this, such as 2h.")
]
Owner = Annotated[str, typer.Option(metavar="NAME", help="Only this member's.")]
Project = Annotated[str, typer.Option(metavar="NAME", help="Only projects with this folder name.")]
