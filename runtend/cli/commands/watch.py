"""`runtend watch`, with an option for each source."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from runtend.cli import options
from runtend.link.sources import SOURCES, source_named

if TYPE_CHECKING:
    from runtend.link.sources.submissions import JobAddress


class WatchParser(TyperCommand):
    """Lets a source's option stand without its value, which typer has no way to declare."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        defaults = {source.option: source.default for source in SOURCES if source.default is not None}
        filled = list(args)
        for index, word in enumerate(args):
            has_value = index + 1 < len(args) and not args[index + 1].startswith("-")
            if word in defaults and not has_value:
                filled[index] = f"{word}={defaults[word]}"
        return super().parse_args(ctx, filled)


def _with_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer an option for each source, after `--pid`, in place of the command's `**jobs`."""
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.kind is not parameter.VAR_KEYWORD:
            parameters.append(parameter)
        if parameter.name == "pid":
            for source in SOURCES:
                option = typer.Option(source.option, metavar=source.metavar, help=source.help)
                parameters.append(parameter.replace(name=source.name, annotation=Annotated[str | None, option]))
    vars(command)["__signature__"] = inspect.Signature(parameters)
    return command


@_with_source_options
def watch(
    purpose: options.Purpose = "",
    log: options.Logs = None,
    pid: Annotated[int | None, typer.Option(metavar="N", min=1, help="A process to watch, with its logs.")] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Return at once, and go on in the background.")] = False,
    notify: options.Notify = False,
    allow_stop: options.AllowStop = False,
    quiet_for: options.QuietFor = None,
    service: options.Service = None,
    success: options.Success = None,
    until: options.Until = None,
    session: options.Session = None,
    encoding: options.Encoding = "utf-8",
    **jobs: str | None,
) -> None:
    """Watch a job that is already running.

    Ends with the job, or on Ctrl-C, which leaves the job alone.
    """
    given = [value for value in (pid, *jobs.values()) if value]
    if len(given) > 1 or not (given or log):
        *others, last = ["--pid", *(source.option for source in SOURCES)]
        raise typer.BadParameter(f"give --log, or one of {', '.join(others)} and {last}, or both")

    from runtend.hosts.terminal import watch as watching
    from runtend.hosts.terminal.relay.order import Options
    from runtend.hosts.terminal.screen import OwnScreen

    subject = watching.Subject(pid, _address(jobs))
    chosen = Options(purpose, log or [], quiet_for, service, success, session, encoding, allow_stop, notify, until)
    if detach:
        watching.detach(subject, chosen, OwnScreen())
    else:
        watching.watch(subject, chosen)


def _address(jobs: dict[str, str | None]) -> "JobAddress | None":
    """Return the address of the job that a source's option names, if one does."""
    from runtend.link.sources.submissions import JobAddress

    for source, text in jobs.items():
        if text:
            try:
                return JobAddress(source, source_named(source).load().parse_id(text))
            except ValueError as error:
                raise typer.BadParameter(str(error)) from None
    return None
