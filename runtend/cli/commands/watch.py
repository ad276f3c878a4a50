import re
from typing import Annotated

import typer

from runtend.cli import options


def watch(
    purpose: options.Purpose = "",
    log: options.Logs = None,
    pid: Annotated[int | None, typer.Option(metavar="N", min=1, help="A process to watch, with its logs.")] = None,
    slurm: Annotated[str | None, typer.Option(metavar="JOB", help="A Slurm job or array of yours.")] = None,
    container: Annotated[str | None, typer.Option(metavar="NAME", help="A Docker or Podman container.")] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Return at once, and go on in the background.")] = False,
    notify: options.Notify = False,
    allow_stop: options.AllowStop = False,
    quiet_for: options.QuietFor = None,
    service: options.Service = None,
    success: options.Success = None,
    session: options.Session = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Watch a job that is already running.

    Ends with the job, or on Ctrl-C, which leaves the job alone.
    """
    if (named := sum(map(bool, (pid, slurm, container)))) > 1 or not (named or log):
        raise typer.BadParameter("give --log, or one of --pid, --slurm and --container, or both")
    if slurm and not re.fullmatch(r"\d+(_\d+)?", slurm := slurm.strip()):
        raise typer.BadParameter("a Slurm job's id is a number, or for one task of an array such as 12_3")
    from runtend.hosts.terminal import watch as watching
    from runtend.hosts.terminal.relay.order import Options
    from runtend.hosts.terminal.screen import OwnScreen

    chosen = Options(purpose, log or [], quiet_for, service, success, session, encoding, allow_stop, notify)
    if detach:
        watching.detach(watching.Subject(pid, slurm, container), chosen, OwnScreen())
    else:
        watching.watch(watching.Subject(pid, slurm, container), chosen)
