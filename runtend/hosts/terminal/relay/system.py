"""The relay for this operating system."""

import sys

if sys.platform == "win32":
    from runtend.hosts.terminal.relay.windows import Launcher, run
else:
    from runtend.hosts.terminal.relay.launch import Launcher
    from runtend.hosts.terminal.relay.posix import run

__all__ = ["Launcher", "run"]
