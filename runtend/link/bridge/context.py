"""What all of a bridge's sessions share."""

from collections.abc import Callable
from dataclasses import dataclass

from runtend.link.bridge.orders import WriteOrder
from runtend.link.link import Link
from runtend.link.processes.marks import ShellVariables
from runtend.protocol.events import Mode
from runtend.protocol.settings import Settings
from runtend.system.home import Home
from runtend.text.secrets import Redactor


@dataclass(frozen=True)
class Context:
    home: Home
    live_settings: Callable[[], Settings]
    mode: Mode | None
    link: Link
    redactor: Redactor
    write: WriteOrder
    variables: ShellVariables | None = None

    @property
    def settings(self) -> Settings:
        return self.live_settings()
