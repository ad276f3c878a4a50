"""The loops that send a link's own spool, and the spools that other links have left."""

import logging
import threading
import time
from collections.abc import Callable, Sequence

from runtend.errors import RuntendError
from runtend.link.connection.client import Client
from runtend.link.sending.contact import Contact
from runtend.link.sending.pace import Pace
from runtend.link.sending.sender import send_batch, send_left_behind
from runtend.link.sending.spool import Spool
from runtend.link.threads import Threads
from runtend.protocol.events import Accepted, Event

log = logging.getLogger(__name__)

FIRST_BATCH_S = 0.01  # The session, the start of its job and the end of a short one then share a request.
ADOPT_EVERY_S = 5


class Uploader:
    def __init__(
        self, client: Client, spool_bytes: int, contact: Contact, threads: Threads, heed: Callable[[Accepted], None]
    ) -> None:
        """`heed` is given the monitor's answer to each batch."""
        self._client = client
        self._spool_bytes = spool_bytes
        self._contact = contact
        self._threads = threads
        self._heed = heed
        self._spool = Spool.create(client.target.spools, spool_bytes)
        self._pace = Pace()
        self._left_behind_first = False
        self._adopting = threading.Lock()
        self._unsent = threading.Event()
        self.caught_up = threading.Event()  # It is set while the monitor has all but the latest events.

    @property
    def all_sent(self) -> bool:
        return self._spool.empty

    def start(self, *, left_behind_first: bool) -> None:
        self._left_behind_first = left_behind_first
        self._unsent.set()
        self._threads.repeat(self._send_or_wait, after_s=FIRST_BATCH_S)
        self._threads.start(self._adopt)

    def append(self, events: Sequence[Event], *, alert: bool = False) -> None:
        if events:
            self._spool.append(events)
            self._pace.note(events, alert=alert)
            self._unsent.set()

    def hurry(self) -> None:
        """Send what is in the spool without the usual pause."""
        self._pace.hurry()
        self._unsent.set()

    def close(self) -> None:
        self._spool.close()

    def _send_or_wait(self) -> None:
        self._unsent.clear()
        if self._spool.empty:
            self.caught_up.set()
            self._unsent.wait()
            return

        wait_s = self._pace.due_at - time.monotonic()
        if wait_s > 0 and not self._spool.has_a_full_batch:
            self._unsent.wait(wait_s)
        else:
            self._send()

    def _send(self) -> None:
        try:
            if self._left_behind_first:
                self._send_left_behind()
                self._left_behind_first = False
            self._pace.sending(time.monotonic())
            accepted = send_batch(self._client, self._spool)
        except RuntendError as error:
            log.debug("a batch was not sent: %s", error)
            self.caught_up.clear()
            self._pace.hurry()
            self._threads.pause(self._contact.failed(error))
            return

        self._pace.heed(accepted)
        self._heed(accepted)
        self._contact.worked()
        if self._spool.behind:
            self._pace.hurry()
        else:
            self.caught_up.set()

    def _adopt(self) -> None:
        """Send the spools of links that ended with their jobs while the monitor was away."""
        while not self._threads.closed:
            self.caught_up.wait()
            try:
                self._send_left_behind()
            except RuntendError as error:
                log.debug("other links' spools wait for the next turn: %s", error)
            except Exception:
                log.exception("other links' spools could not be sent")
            if self._client.target.local:
                return  # The local monitor looks for them by itself.
            self._threads.pause(ADOPT_EVERY_S)

    def _send_left_behind(self) -> None:
        with self._adopting:  # Otherwise one thread would pass over the spool that the other is still sending.
            send_left_behind(self._client, self._spool_bytes)
