"""What `install`, `uninstall` and `doctor` need of a host's installer."""

import shutil
from abc import ABC, abstractmethod
from pathlib import Path

from runtend.errors import RuntendError
from runtend.hosts.host import Host
from runtend.protocol.events import Mode
from runtend.system.home import Home


class ToolPermissions(ABC):
    """The settings of a host that asks its user before the agent calls one of our tools."""

    file: Path

    @abstractmethod
    def undecided(self, tools: list[str]) -> list[str]:
        """Return those of the tools for which the user has no rule, either way."""

    @abstractmethod
    def rule_for(self, tool: str) -> str:
        """Return the rule that allows the tool, as the user would write it."""

    @abstractmethod
    def allow(self, tools: list[str]) -> None: ...

    @abstractmethod
    def take_back(self) -> bool:
        """Remove what `allow` has added, and return whether any of it was still there."""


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

    def tool_permissions(self) -> ToolPermissions | None:
        """Return None if the host runs a tool that only reads without asking."""
        return None

    def tap_limits(self) -> list[str]:
        """Return where output behind a filter is not seen in this host, and why."""
        return []
