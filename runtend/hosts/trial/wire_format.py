"""How a host and its model talk."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


@dataclass(frozen=True)
class ScriptedCall:
    """A reply in which the model calls a tool. Any other reply is a string."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    namespace: str | None = None  # Only some formats group their tools.


class Request(ABC):
    """A host's request to its model. Each wire format is a subclass, which reads the request and writes the reply."""

    def __init__(self, headers: Message, body: dict[str, Any]) -> None:
        self.headers = headers
        self.body = body

    @property
    def has_tools(self) -> bool:
        return bool(self.body.get("tools"))

    @property
    def is_aside(self) -> bool:
        """Whether it asks for a title, a summary or a check, and is no step of the agent's."""
        return not self.has_tools

    @property
    def conversation(self) -> str:
        """All that the model has been told and has said, as text to search."""
        return json.dumps(self.body.get("messages"))

    @abstractmethod
    def events_of(self, reply: ScriptedCall | str) -> list[dict[str, Any]]:
        """Return the server-sent events that carry the reply. Each has a `type`."""
