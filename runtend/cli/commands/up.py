"""`runtend up`."""

from typing import Annotated

import typer

from runtend.errors import RuntendError


def up(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The API's port on 127.0.0.1.")] = None,
    flower: Annotated[bool, typer.Option("--flower", help="Also run Flower, which shows Celery's tasks.")] = False,
    flower_port: Annotated[int | None, typer.Option(min=1, max=65535, help="Run Flower on this port.")] = None,
) -> None:
    """Run the local monitor in the foreground.

    It takes over from one that was started in the background.
    """
    from runtend.hosts.terminal.relay.system import become
    from runtend.link.connection.local import LocalMonitor, monitor_command
    from runtend.system.home import Home
    from runtend.system.settings_file import load_settings

    home = Home.from_environment()
    monitor = LocalMonitor(home)
    problem = monitor.cannot_run(load_settings(home))
    if problem:
        raise RuntendError(problem)

    command = monitor_command("local")
    if port:
        command.append(f"--port={port}")
    if flower:
        command.append("--flower")
    if flower_port:
        command.append(f"--flower-port={flower_port}")
    monitor.make_way()
    become(command)
