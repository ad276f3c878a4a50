"""What `install`, `uninstall` and `doctor` need of a host's installer."""

import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from runtend.errors import RuntendError
from runtend.hosts.host import Host
from runtend.protocol.events import Mode
from runtend.system.home import Home


class Installation(ABC):
    place: Path  # Where the adapter is installed, as the user is told.
    next_step: str  # What the user must do before it works.

    def __init__(self, host: Host) -> None:
        self.host = host

    @abstractmethod
    def install(self, home: Home, mode: Mode | None) -> None:
        """Add the adapter, in place of any that is there."""

    @abstractmethod
    def uninstall(self) -> bool:
        """Remove the adapter, and return whether there was anything to remove."""

    @property
    @abstractmethod
    def installed(self) -> bool: ...

    @property
    @abstractmethod
    def mode(self) -> Mode | None:
        """The mode that the adapter was installed in, if one was chosen."""

    @abstractmethod
    def is_current(self) -> bool:
        """Return whether `install` would write the same today, given the same Python, home and mode."""

    def obstacle(self) -> str | None:
        """Return why `install` cannot work, if that can be known before the user is asked anything."""
        return None

    def executable(self) -> str:
        found = shutil.which(self.host.program)
        if not found:
            raise RuntendError(f"found no `{self.host.program}` on PATH; install it, or put its folder there")
        return found

    def tap_limits(self) -> list[str]:
        """Return where output behind a filter is not seen in this host, and why."""
        return []
