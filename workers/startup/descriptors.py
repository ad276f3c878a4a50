"""How many files and connections a monitor's process may have open."""

import sys
from contextlib import suppress

# macOS calls its hard limit infinite, and may refuse anything over its OPEN_MAX, which is the last of these.
WANTED = (65536, 24576, 10240)


def raise_descriptor_limit() -> None:
    """Raise the limit as far as the system allows.

    A session holds two connections, and a process starts with only 1,024 descriptors in Docker and 256 on a Mac.
    """
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in WANTED:
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        if soft == resource.RLIM_INFINITY or soft >= wanted:
            return
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return
