"""`runtend down`."""

import sys


def down() -> None:
    """Stop the local monitor, however it was started. Jobs are not affected."""
    from runtend.link.connection.local import LocalMonitor
    from runtend.link.connection.target import local_target
    from runtend.link.sending.spool import count_owned
    from runtend.system.home import Home

    home = Home.from_environment()
    if LocalMonitor(home).stop():
        print("runtend: the local monitor has stopped", file=sys.stderr)
    else:
        print("runtend: no local monitor is running", file=sys.stderr)

    links = count_owned(local_target(home).spools)
    if links:
        print(f"runtend: it will start again, because {links} of your commands still watch jobs", file=sys.stderr)
