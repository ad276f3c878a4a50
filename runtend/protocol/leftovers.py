"""What an agent's session has left running. Only its own machine knows of it."""

from pydantic import Field

from runtend.protocol.events import Timestamp
from runtend.protocol.model import Model

ID_PREFIX = "p-"


class Leftover(Model):
    """A process, with all that runs under it."""

    id: str
    session: str
    host: str
    project: str
    command: str = Field(description="Masked, and untrusted")
    pid: int
    processes: int
    ports: list[int] = Field(description="Those that it listens on")
    rss: int = Field(description="The bytes of memory that its processes use")
    started_at: Timestamp
