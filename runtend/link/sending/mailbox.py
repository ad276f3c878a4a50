"""Receives messages for a link's sessions, each once."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Protocol

from runtend.link.desktop import notify_desktop
from runtend.protocol.client import MonitorApi
from runtend.protocol.judging import HostQuestion
from runtend.protocol.messages import MAX_POLLED, Mail, Message, Poll
from runtend.protocol.overrides import SurfaceChoices

log = logging.getLogger(__name__)

REMEMBERED = 5000


class Recipient(Protocol):
    """What an adapter does for the link. These are called from the link's threads."""

    def deliver(self, message: Message) -> None:
        """Show the message to its session, and call `Link.seen` once that has really happened."""

    def withdraw(self, message: Message) -> None:
        """Drop the message, unless it has been shown."""

    def notify(self, text: str) -> None:
        """Show a notice of the link's own to every session."""


class ChoicesKeeper(Protocol):
    """Keeps a copy of the member's choices on the settings page, which the poll brings when they change."""

    @property
    def mark(self) -> str:
        """Identify the choices that it has."""

    def keep(self, choices: SurfaceChoices) -> None:
        """Replace them."""


class Mailbox:
    def __init__(
        self,
        client: MonitorApi,
        deliver: Callable[[Message], None],
        withdraw: Callable[[Message], None],
        choices: ChoicesKeeper | None = None,
    ) -> None:
        self._client = client
        self._deliver = deliver
        self._withdraw = withdraw
        self._choices = choices
        self.answer: Callable[[HostQuestion], None] | None = None  # It is set if the host's model may judge.
        self._lock = threading.Lock()
        self._sessions: list[str] = []  # The latest to be opened is last.
        self._pending: dict[str, Message] = {}
        self._received: deque[str] = deque(maxlen=REMEMBERED)
        self._seen: deque[str] = deque(maxlen=REMEMBERED)

    @property
    def in_use(self) -> bool:
        return bool(self._sessions or self._choices)

    def open(self, session: str) -> None:
        with self._lock:
            self._sessions = [*self._sessions_but(session), session]

    def close(self, session: str) -> None:
        """Stop receiving for a session. What it has not seen comes again if it is resumed."""
        with self._lock:
            self._sessions = self._sessions_but(session)
            for message in list(self._pending.values()):
                if message.session == session:
                    del self._pending[message.id]
                    self._received.remove(message.id)

    def note_seen(self, name: str) -> None:
        self._seen.append(name)  # This takes no lock, since a host may call it while being handed the message.

    def collect(self, wait_s: float) -> list[str]:
        """Hand on what is new, and take back what is no longer pending. Calls may overlap.

        Return what has been seen and is still pending, since a failover can lose a receipt.
        """
        mail = self._client.poll(self._next_poll(wait_s))
        if self._choices and mail.surface:
            self._choices.keep(mail.surface)
        for line in mail.desktop:
            notify_desktop(line)
        if self.answer:
            for question in mail.questions:
                self.answer(question)
        with self._lock:
            return self._sort(mail)

    def _next_poll(self, wait_s: float) -> Poll:
        mark = None
        if self._choices:
            mark = self._choices.mark
        with self._lock:
            return Poll.model_construct(
                sessions=self._sessions[-MAX_POLLED:], have=list(self._pending), wait_s=wait_s, surface_mark=mark
            )

    def _sort(self, mail: Mail) -> list[str]:
        for name in self._pending.keys() & mail.gone:
            log.debug("message %s is no longer pending", name)
            self._withdraw(self._pending.pop(name))

        offered = {message.id: message for message in mail.messages if message.session in self._sessions}
        self._pending |= offered
        seen_before = [name for name in self._pending if name in self._seen]
        for message in offered.values():
            if message.id not in self._received:
                log.debug("received %s %s about %s", message.kind, message.id, message.cause)
                self._received.append(message.id)
                self._deliver(message)
        return seen_before

    def _sessions_but(self, session: str) -> list[str]:
        return [name for name in self._sessions if name != session]
