"""The options that `run`, `watch` and `replay` share."""

import codecs
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

_UNITS_S = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"(\d+(?:\.\d+)?)\s*([smhd]|$)"


def parse_duration(text: str) -> float:
    text = text.strip().lower()
    if re.fullmatch(rf"(?:{_PART}\s*)+", text):
        seconds: float = sum(float(number) * _UNITS_S[unit] for number, unit in re.findall(_PART, text))
        if 0 < seconds <= 365 * _UNITS_S["d"]:
            return seconds
    raise typer.BadParameter("write a duration like 90s, 15m or 1h30m")


def _pattern(text: str | None) -> str | None:
    try:
        re.compile(text or "")
    except re.error as error:
        raise typer.BadParameter(f"not a regular expression: {error}") from None
    return text


def _encoding(name: str) -> str:
    try:
        "".encode(name)  # Unlike a lookup, this refuses codecs such as base64.
    except LookupError:
        raise typer.BadParameter(f"no text encoding is called {name!r}") from None
    return codecs.lookup(name).name


def _logs(patterns: list[str] | None) -> list[str]:
    from runtend.core.events import MAX_FILES

    if len(patterns or ()) > MAX_FILES:
        raise typer.BadParameter(f"at most {MAX_FILES} logs can be followed")
    # Like a shell, and unlike Path.expanduser, this leaves `~name` alone when there is no such user.
    paths = [Path(os.path.expanduser(pattern)) for pattern in patterns or ()]  # noqa: PTH111
    with suppress(FileNotFoundError):  # The working folder was deleted. The log is missing, and the job may still run.
        paths = [path.absolute() for path in paths]
    return list(map(str, paths))


def _session(name: str | None) -> str | None:
    from runtend.core.events import ID_PATTERN

    if name is not None and not re.fullmatch(ID_PATTERN, name):
        raise typer.BadParameter("a session id has up to 128 letters, digits and the characters . _ : @ -")
    return name


Purpose = Annotated[str, typer.Option(metavar="TEXT", help="What the job is for.", show_default=False)]
Logs = Annotated[
    list[str] | None,
    typer.Option("--log", metavar="PATH", callback=_logs, help="A log file or quoted glob. May be repeated."),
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
    str | None, typer.Option(metavar="REGEX", callback=_pattern, help="A line that a successful job prints.")
]
Session = Annotated[
    str | None, typer.Option(metavar="ID", callback=_session, help="Send the messages to this agent session.")
]
Encoding = Annotated[str, typer.Option(metavar="NAME", callback=_encoding, help="The output's encoding.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Within = Annotated[
    float | None, typer.Option(metavar="DURATION", parser=parse_duration, help="Only as recent as this, such as 2h.")
]
Owner = Annotated[str, typer.Option(metavar="NAME", help="Only this member's.")]
Project = Annotated[str, typer.Option(metavar="NAME", help="Only this repository's.")]


def filter_query(**wanted: object) -> str:
    """Of the filters that were given."""
    return urlencode({name: value for name, value in wanted.items() if value})
