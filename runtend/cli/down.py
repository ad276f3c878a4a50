import sys


def down() -> None:
    """Stop the local monitor, however it was started. Jobs are not affected."""
    from runtend.home import Home
    from runtend.link.local import LocalMonitor
    from runtend.link.spool import count_owned
    from runtend.link.target import local_target

    home = Home.from_environment()
    stopped = LocalMonitor(home).stop()
    print(f"runtend: {'the local monitor has stopped' if stopped else 'no local monitor is running'}", file=sys.stderr)
    if links := count_owned(local_target(home).spools):
        print(f"runtend: it will start again, because {links} of your commands still watch jobs", file=sys.stderr)
