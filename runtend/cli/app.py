"""The commands. Only the command that is named is loaded, and it imports what it needs when it runs."""

import gc
import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from runtend import __version__
from runtend.errors import RuntendError, UsageError
from runtend.system.logs import start_link_log

# In the order of `--help`. Each is the function of its name, or else the group `app`, in the module of its name.
COMMANDS = (
    *("run", "watch", "status", "inspect", "review", "feedback", "mute", "notify", "dashboard", "up", "down", "doctor"),
    *("install", "uninstall", "dsh-setup", "login", "logout", "forget", "replay", "memory", "token"),
)
_OTHER_MODULE = {"uninstall": "install", "dsh-setup": "install", "logout": "login"}


def make_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    for name in commands:
        module = import_module(f"{__package__}.commands.{_OTHER_MODULE.get(name, name)}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            register = app.command(
                hidden=name == "dsh-setup", context_settings={"allow_interspersed_args": name != "run"}
            )
            register(getattr(module, name.replace("-", "_")))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        print(f"runtend {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Tells an AI coding agent, or you, when a job is already lost."""


def _write_any_text() -> None:
    """An ASCII locale, or the ANSI code page that Windows writes into a pipe, lacks most of what a log may hold."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not os.environ.get("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _tell_of_repairs() -> None:
    """Only a person at a terminal is told. For a script or an agent it would be noise, and then be lost."""
    if not (os.isatty(1) and os.isatty(2)):
        return
    from runtend.hosts.terminal.screen import OwnScreen
    from runtend.link.sessions.agent_shell import agent_session_id
    from runtend.system.home import Home
    from runtend.system.repair_note import has_repair_notes, show_repair_notes

    with suppress(RuntendError, OSError):  # A home that is out of reach has been named already, if it mattered.
        home = Home.from_environment()
        screen = OwnScreen()
        if has_repair_notes(home) and not agent_session_id() and screen.is_attended():
            show_repair_notes(home, lambda note: screen.show(f"runtend: {note}"))


def run_app() -> None:
    gc.set_threshold(100_000)  # Collections during imports find nothing, and cost a tenth of the start.
    _write_any_text()
    start_link_log(next(iter(set(sys.argv[1:2]).intersection(COMMANDS)), "runtend"))
    try:
        make_app(set(sys.argv[1:2]).intersection(COMMANDS) or COMMANDS)(prog_name="runtend")
    except ModuleNotFoundError as error:
        if find_spec("runtend.monitor"):
            raise
        sys.exit(f"runtend: this needs the whole of runtend, and only its link is installed (it lacks {error.name})")
    except (RuntendError, OSError) as error:
        print(f"runtend: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        _tell_of_repairs()
