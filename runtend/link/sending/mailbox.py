"""Receives messages for a link's sessions, each once."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from runtend.hosts.dsh.surface.cache import SurfaceCache
from runtend.link.connection.client import Client
from runtend.protocol.judging import HostQuestion
from runtend.protocol.messages import MAX_POLLED, Mail, Message

REMEMBERED = 5000


class Recipient(Protocol):
    """What an adapter does for the link. These are called from the link's threads."""

    def deliver(self, message: Message) -> None:
        """Show it to its session, and call `Link.seen` once that has really happened."""

    def withdraw(self, message: Message) -> None:
        """Drop it, unless it has been shown."""

    def notify(self, text: str) -> None:
        """A notice of the link's own, for every session."""


class Mailbox:
    def __init__(self, client: Client, deliver: Callable[[Message], None], withdraw: Callable[[Message], None]) -> None:
        self._client = client
        self._deliver = deliver
        self._withdraw = withdraw
        self.surface: SurfaceCache | None = None  # For a link that plans tool surfaces.
        self.answer: Callable[[HostQuestion], None] | None = None  # For one that can ask its host's model.
        self._lock = threading.Lock()
        self._sessions: list[str] = []
        self._pending: dict[str, Message] = {}
        self._received: deque[str] = deque(maxlen=REMEMBERED)
        self._seen: deque[str] = deque(maxlen=REMEMBERED)

    def open(self, session: str) -> None:
        with self._lock:
            self._sessions = [*(name for name in self._sessions if name != session), session]

    def close(self, session: str) -> None:
        """What the session has not seen comes again if it is resumed."""
        with self._lock:
            self._sessions = [name for name in self._sessions if name != session]
            for message in [message for message in self._pending.values() if message.session == session]:
                del self._pending[message.id]
                self._received.remove(message.id)

    def note_seen(self, name: str) -> None:
        self._seen.append(name)  # With no lock, since a host may call this while it is being handed the message.

    @property
    def in_use(self) -> bool:
        return bool(self._sessions or self.surface)

    def collect(self, wait_s: float) -> list[str]:
        """Hand on what is new, and take back what is no longer pending. Calls may overlap.

        Returns what has been seen and is still pending. A failover can lose a message, and so waste its receipt.
        """
        with self._lock:
            poll: dict[str, Any] = {
                "sessions": self._sessions[-MAX_POLLED:],
                "have": list(self._pending),
                "wait_s": wait_s,
            }
        if self.surface:
            poll["surface_mark"] = self.surface.mark
        else:
            poll["surface_mark"] = None
        mail = Mail.model_validate(self._client.call("POST", "/v1/poll", poll, wait_s))
        if self.surface and mail.surface:
            self.surface.keep(mail.surface)
        for question in mail.questions:
            if self.answer:
                self.answer(question)
        with self._lock:
            for name in self._pending.keys() & mail.gone:
                self._withdraw(self._pending.pop(name))
            offered = {message.id: message for message in mail.messages if message.session in self._sessions}
            self._pending |= offered
            seen = [name for name in self._pending if name in self._seen]
            for message in offered.values():
                if message.id not in self._received:
                    self._received.append(message.id)
                    self._deliver(message)
        return seen
