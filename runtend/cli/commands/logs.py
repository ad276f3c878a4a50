"""`runtend logs`."""

from typing import Annotated

import typer


def logs(
    name: Annotated[str, typer.Argument(metavar="ID", help="A watch, a session, or the start of its id.")],
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the job ends.")] = False,
    tail: Annotated[int | None, typer.Option("--tail", "-n", metavar="N", min=0, help="Only the last N lines.")] = None,
    grep: Annotated[str | None, typer.Option(metavar="REGEX", help="Only the lines that match.")] = None,
) -> None:
    """Show a job's output, with its secrets masked."""
    from runtend.cli.logs.finding import show_logs
    from runtend.cli.logs.printer import Selection
    from runtend.text.patterns import LinePattern

    pattern = None
    if grep is not None:
        pattern = LinePattern(grep)
    show_logs(name, Selection(pattern, tail, follow))
