import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from runtend.cli import options
from runtend.errors import RuntendError

if TYPE_CHECKING:
    from runtend.cli.replay.files import Warn
    from runtend.protocol.messages import Message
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
    from runtend.cli.replay.files import EmptyError, Position, replay_files
    from runtend.cli.replay.log import LogReplay
    from runtend.cli.replay.timestamps import LogClock
    from runtend.link.reading.intake import Intake
    from runtend.link.reading.packed import DamagedError, unpacked
    from runtend.protocol.events import Started
    from runtend.text.secrets import Redactor

    settings = _settings(with_judge=judge)
    redactor = Redactor(settings.redact.patterns, os.environ)
    checker = None
    if judge:
        from runtend.cli.replay.judging import checker_for

        checker = checker_for(settings.judge, redactor)
    spec = Started(
        at=0,
        watch="replay",
        session="replay",
        purpose=redactor.label(purpose, 2000),
        command=redactor.label(command, 2000),
        judge_to="replay" if settings.judge.provider == "host" else None,
        service=service is True,
        not_service=service is False,
        quiet_for_s=quiet_for,
        end_is_seen=exit_code is not None,
    )

    def messages(name: str, saved: BinaryIO, warn: "Warn") -> Iterator[tuple["Message", int]]:
        if timestamps:
            clock = LogClock()
        else:
            clock = None
        if name == "-":
            source = "stdin"
        else:
            source = redactor.label(Path(name).name, 1000)
        replay = LogReplay(spec, Intake(spec.watch, redactor, encoding), settings, checker, source, clock)
        try:
            yield from ((made.message, made.offset) for made in replay.run(unpacked(saved), exit_code))
        except (DamagedError, OSError) as error:
            raise RuntendError(f"after byte {replay.offset:,}, {error}") from None
        if not any(line.strip() for line in replay.watch.last_lines()):
            raise EmptyError
        if clock and not clock.stamped:
            warn("it has no timestamps in a form that runtend knows, so it was replayed at a line a second")

    replay_files(file, messages, Position("offset", "Sent after byte {:,}."), as_json)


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
    from runtend.cli.replay.files import EmptyError, Position, replay_files
    from runtend.cli.replay.history import subagent_transcripts
    from runtend.cli.replay.session import replay_session
    from runtend.cli.replay.transcripts import read_transcript
    from runtend.detect.sessions.state import Session
    from runtend.text.secrets import Redactor

    settings = _settings(with_judge=False)
    redactor = Redactor(settings.redact.patterns, os.environ)

    def messages(name: str, saved: BinaryIO, warn: "Warn") -> Iterator[tuple["Message", int]]:
        def skipped(line: int, reason: str) -> None:
            warn(f"skipped line {line}: {reason}")

        replayed = Session("replay")
        try:
            for made in replay_session(read_transcript(saved, skipped), replayed, settings, redactor, skipped):
                yield made.message, made.line
        except OSError as error:
            raise RuntendError(str(error)) from None
        if not replayed.events:
            raise EmptyError

    named = {Path(name).absolute() for name in file}
    subagents = [path for name in file if Path(name).is_file() for path in subagent_transcripts(Path(name))]
    file += [str(path) for path in subagents if path.absolute() not in named]
    replay_files(file, messages, Position("event", "Sent after event {}, counting lines from 0."), as_json)


def _settings(*, with_judge: bool) -> "Settings":
    from runtend.protocol.settings import JudgeSettings
    from runtend.system.home import Home
    from runtend.system.settings_file import load_settings

    settings = load_settings(Home.from_environment())
    if with_judge:
        return settings
    return settings.model_copy(update={"judge": JudgeSettings()})
