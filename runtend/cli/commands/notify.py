"""`runtend notify`."""

from typing import Annotated

import typer

from runtend.errors import UsageError


def notify(
    given: Annotated[
        list[str] | None,  # Typer would quote a second one in its error.
        typer.Argument(metavar="[URL|NAME]", help="An Apprise URL such as ntfy://my-topic, or one of your team's."),
    ] = None,
    name: Annotated[str, typer.Option(help="What to call the URL, such as `phone`.")] = "",
    show: Annotated[bool, typer.Option("--list", help="List the destinations, without their URLs.")] = False,
    remove: Annotated[str | None, typer.Option(metavar="NAME", help="Stop telling you there.")] = None,
) -> None:
    """Add a place to reach you when you are away, and send a test."""
    from runtend.cli.connect import connect
    from runtend.cli.notify import destinations

    if given and len(given) > 1:
        raise UsageError("give one destination at a time, and quote a URL that has spaces")
    if given:
        destination = given[0].strip()
    else:
        destination = ""
    if [bool(destination), show, remove is not None].count(True) > 1:
        raise UsageError("give only one of a destination, --list and --remove")
    if name and "://" not in destination:
        raise UsageError("--name goes with a URL")

    client = connect()
    if show:
        destinations.show_all(client)
        return
    if remove is not None:
        destinations.remove(client, remove.strip())
        return

    chosen = None
    if "://" in destination:
        chosen = destinations.add(client, destination, name)
    elif destination:
        destinations.pick(client, destination)
        chosen = destination
    if not destinations.send_test(client, only=chosen):
        raise typer.Exit(1)
