"""The relay for this operating system."""

import sys

if sys.platform == "win32":
    from runtend.hosts.terminal.relay.windows import become, run
else:
    from runtend.hosts.terminal.relay.posix import become, run

__all__ = ["become", "run"]
