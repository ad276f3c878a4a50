"""`runtend wait`."""

from typing import Annotated

import typer

from runtend.cli import options

INTERRUPTED_STATUS = 130


def wait(
    name: Annotated[str, typer.Argument(metavar="ID", help="A watch, or the start of its id.")],
    until: options.WaitUntil = None,
    ready: Annotated[bool, typer.Option("--ready", help="Wait until it listens on a TCP port.")] = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="DURATION", parser=options.parse_duration, help="Give up after this long.")
    ] = None,
) -> None:
    """Wait for a job's end, a line or a port.

    Exits 0 when that has happened, 1 if the job failed, ended or got into trouble first, and 124 on time-out.
    """
    from runtend.cli.wait.loop import wait_for

    try:
        result = wait_for(name, until, ready=ready, timeout_s=timeout)
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED_STATUS) from None
    print(result.text)
    raise typer.Exit(result.status)
