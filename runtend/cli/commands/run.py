"""`runtend run`, for the arguments that `cli/quick_run.py` leaves to typer."""

from typing import Annotated

import typer

from runtend.cli import options


def run(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    purpose: options.Purpose = "",
    log: options.Logs = None,
    notify: options.Notify = False,
    allow_stop: options.AllowStop = False,
    quiet_for: options.QuietFor = None,
    service: options.Service = None,
    success: options.Success = None,
    until: options.Until = None,
    session: options.Session = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Run a job and watch it.

    Output, input, signals and the exit status pass through. Messages go to stderr.
    """
    from runtend.hosts.terminal.relay.order import Options, RunOrder
    from runtend.hosts.terminal.relay.system import run as run_job
    from runtend.link.sources import may_submit

    chosen = Options(purpose, log or [], quiet_for, service, success, session, encoding, allow_stop, notify, until)
    run_job(RunOrder.new(command, chosen, may_submit=may_submit(" ".join(command))))
