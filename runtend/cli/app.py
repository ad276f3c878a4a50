"""Builds the command line from the list of commands, and runs it. Each command imports what it needs when it runs."""

import gc
import io
import logging
import os
import sys
from collections.abc import Collection
from contextlib import suppress
from pkgutil import resolve_name
from typing import Annotated

import typer

from runtend import __version__
from runtend.cli.command_table import COMMANDS, CommandRow
from runtend.cli.completion import complete_from_the_first_tab
from runtend.errors import RuntendError, UsageError
from runtend.system.logs import start_link_log

log = logging.getLogger(__name__)

GC_THRESHOLD = 100_000  # Collections during imports find nothing, and cost a tenth of the start.
USAGE_STATUS = 2


def run_app() -> None:
    gc.set_threshold(GC_THRESHOLD)
    _write_any_text()
    named = _named_command()
    start_link_log(named or "runtend")
    try:
        _run(named)
    except ModuleNotFoundError as error:
        from runtend.compat import HAS_MONITOR

        if HAS_MONITOR:
            raise
        sys.exit(f"runtend: this needs the whole of runtend, and only its link is installed (it lacks {error.name})")
    except (RuntendError, OSError) as error:
        log.debug("the command failed", exc_info=True)
        print(f"runtend: {error}", file=sys.stderr)
        if isinstance(error, UsageError):
            sys.exit(USAGE_STATUS)
        sys.exit(1)
    finally:
        _tell_of_repairs()


def _run(named: str | None) -> None:
    if named:
        app = make_app([named])
    else:  # Help and completion need all that they show. A hidden one may be slow to import.
        app = make_app([command.name for command in COMMANDS if not command.hidden])
    try:
        app(prog_name="runtend")
    except SystemExit as end:  # typer always ends with this.
        if not end.code and sys.argv[1:2] == ["--install-completion"]:
            complete_from_the_first_tab()
        raise


def make_app(only: Collection[str] | None = None) -> typer.Typer:
    """Return the command line, with all the commands or `only` those of these names."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    for command in COMMANDS:
        if only is None or command.name in only:
            _add(app, command)
    return app


def _add(app: typer.Typer, command: CommandRow) -> None:
    code = resolve_name(command.code)
    if isinstance(code, typer.Typer):
        app.add_typer(code, name=command.name, hidden=command.hidden)
        return

    parser = None
    if command.parser:
        parser = resolve_name(command.parser)
    settings = {"allow_interspersed_args": not command.takes_a_command_line}
    app.command(command.name, cls=parser, hidden=command.hidden, context_settings=settings)(code)


def _named_command() -> str | None:
    for command in COMMANDS:
        if sys.argv[1:2] == [command.name]:
            return command.name
    return None


def _show_version(context: typer.Context, asked: bool) -> None:
    if asked and not context.resilient_parsing:  # During completion, zsh would run what is printed.
        print(f"runtend {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Tells an AI coding agent, or you, when a job is already lost."""


def _write_any_text() -> None:
    """Write UTF-8, since an ASCII locale or a Windows code page lacks most of what a log may hold."""
    encoding: str | None = "utf-8"
    if os.environ.get("PYTHONIOENCODING"):
        encoding = None  # The one that was chosen stays.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="replace")


def _tell_of_repairs() -> None:
    """Tell a person at a terminal of lost data. For a script or an agent it would be noise, and then be lost."""
    if not (os.isatty(1) and os.isatty(2)):
        return
    from runtend.hosts.agent_shell import agent_session_id
    from runtend.hosts.terminal.screen import OwnScreen
    from runtend.system.home import Home
    from runtend.system.repair_note import has_repair_notes, show_repair_notes

    with suppress(RuntendError, OSError):  # A home that is out of reach has been named already, if it mattered.
        home = Home.from_environment()
        screen = OwnScreen()
        if has_repair_notes(home) and not agent_session_id() and screen.is_attended():
            show_repair_notes(home, lambda note: screen.show(f"runtend: {note}"))
