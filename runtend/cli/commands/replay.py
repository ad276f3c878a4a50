"""`runtend replay`."""

from typing import TYPE_CHECKING, Annotated

import typer

from runtend.cli import options

if TYPE_CHECKING:
    from runtend.protocol.settings import Settings

app = typer.Typer(help="See what runtend would have said, with no monitor.", no_args_is_help=True)


@app.command()
def log(
    file: Annotated[list[str], typer.Argument(metavar="FILE...", help="Saved logs, or - for standard input.")],
    purpose: options.Purpose = "",
    command: Annotated[str, typer.Option(help="The command that wrote the log.", show_default=False)] = "",
    exit_code: Annotated[
        int | None, typer.Option("--exit", metavar="N", min=0, max=255, help="End with this exit status.")
    ] = None,
    timestamps: Annotated[bool, typer.Option("--timestamps", help="Go by the log's own times.")] = False,
    quiet_for: options.QuietFor = None,
    service: options.Service = None,
    encoding: options.Encoding = "utf-8",
    judge: Annotated[bool, typer.Option("--judge", help="Also ask the configured judge, outside any budget.")] = False,
    as_json: options.Json = False,
) -> None:
    """Replay logs, each as a job of its own.

    A line takes a second, and then the job stays alive and silent for two minutes.
    """
    from runtend.cli.replay.saved_logs import LogOptions, SavedLogs

    asked = LogOptions(
        purpose=purpose,
        command=command,
        exit_code=exit_code,
        timestamps=timestamps,
        quiet_for_s=quiet_for,
        service=service,
        encoding=encoding,
        judge=judge,
    )
    SavedLogs(asked, _settings(with_judge=judge)).replay(file, as_json)


@app.command()
def session(
    file: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Hosts' transcripts or neutral events, or - for standard input."),
    ],
    as_json: options.Json = False,
) -> None:
    """Replay sessions, at 10 s an event where they have no times.

    Subagents that have transcripts of their own are replayed after their session.
    """
    from runtend.cli.replay.saved_sessions import SavedSessions

    SavedSessions(_settings(with_judge=False)).replay(file, as_json)


def _settings(*, with_judge: bool) -> "Settings":
    from runtend.protocol.settings import JudgeSettings
    from runtend.system.home import Home
    from runtend.system.settings_file import load_settings

    settings = load_settings(Home.from_environment())
    if with_judge:
        return settings
    return settings.model_copy(update={"judge": JudgeSettings()})
