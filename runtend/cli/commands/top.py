"""`runtend top`."""

import os
import sys
from importlib.util import find_spec

from runtend.errors import RuntendError, UsageError


def top() -> None:
    """Show all your agents and jobs live, with what needs you first."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        raise UsageError("top needs a terminal that it can draw in; `runtend status` prints the same list once")
    if not find_spec("prompt_toolkit"):
        raise RuntendError("with the link alone, top needs its extra: install './link[top]'")
    from runtend.cli.connect import connect_to_watch
    from runtend.cli.top.app import Top

    Top(connect_to_watch()).run()
