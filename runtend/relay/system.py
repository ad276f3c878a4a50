"""The relay for this operating system."""

import sys

if sys.platform == "win32":
    from runtend.relay.windows import Launcher, run
else:
    from runtend.relay.launch import Launcher
    from runtend.relay.posix import run

__all__ = ["Launcher", "run"]
