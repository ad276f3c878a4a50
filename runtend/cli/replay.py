import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from runtend.cli import options
from runtend.errors import SettingsError

if TYPE_CHECKING:
    from runtend.core.settings import Settings
    from runtend.replay import Checker

app = typer.Typer(help="See what runtend would have said, with no monitor.", no_args_is_help=True)


@app.command()
def log(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A saved log.")],
    purpose: options.Purpose = "",
    command: Annotated[str, typer.Option(help="The command that wrote the log.", show_default=False)] = "",
    quiet_for: options.QuietFor = None,
    service: options.Service = False,
    encoding: options.Encoding = "utf-8",
    judge: Annotated[bool, typer.Option("--judge", help="Also ask the configured judge, outside any budget.")] = False,
    as_json: options.Json = False,
) -> None:
    """Replay a log at a line a second, then two minutes with the job alive and silent."""
    from runtend.core.events import Started
    from runtend.core.settings import JudgeSettings
    from runtend.home import Home
    from runtend.link.feed import Intake
    from runtend.link.redact import Redactor
    from runtend.replay import LogReplay
    from runtend.settings import load_settings

    settings = load_settings(Home.from_environment())
    checker = _checker(settings) if judge else None
    if not judge:
        settings = settings.model_copy(update={"judge": JudgeSettings()})
    redactor = Redactor(settings.redact.patterns, os.environ)
    spec = Started(
        at=0,
        watch="replay",
        session="replay",
        purpose=redactor.label(purpose, 2000),
        command=redactor.label(command, 2000),
        service=service,
        quiet_for_s=quiet_for,
    )
    count = 0
    with file.open("rb") as saved:
        for replayed in LogReplay(spec, Intake(spec.watch, redactor, encoding), settings, checker, file.name).run(
            saved
        ):
            count += 1
            message = replayed.message
            if as_json:
                fields = message.model_dump(include={"kind", "cause", "summary", "evidence"})
                print(json.dumps(fields | {"offset": replayed.offset}))
            else:
                print(message.text.rpartition("\n")[0], f"Sent after byte {replayed.offset:,}.\n", sep="\n")
    if not count and not as_json:
        print("runtend: no problem seen", file=sys.stderr)


def _checker(settings: "Settings") -> "Checker":
    from runtend.judges import configured_judge
    from runtend.judges.job_check import check_job

    if not (judge := configured_judge(settings.judge)):
        raise SettingsError("--judge needs a judge: set judge.provider")
    return lambda watch, now: check_job(watch, judge, None, 0, lambda: now)
