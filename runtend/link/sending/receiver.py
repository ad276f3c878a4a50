"""The loop that keeps a long poll open for a link's mailbox."""

import logging
import threading
from collections.abc import Callable

from runtend.errors import RuntendError
from runtend.link.sending.mailbox import Mailbox
from runtend.link.threads import Threads

log = logging.getLogger(__name__)

POLL_WAIT_S = 25
RETRY_LOCAL_S = 0.3
RETRY_TEAM_S = 2


class Receiver:
    def __init__(
        self,
        mailbox: Mailbox,
        threads: Threads,
        caught_up: threading.Event,
        repeat_receipt: Callable[[str], None],
        *,
        local: bool,
    ) -> None:
        """`repeat_receipt` is given each message that has been seen, but that the monitor still offers."""
        self._mailbox = mailbox
        self._threads = threads
        self._caught_up = caught_up
        self._repeat_receipt = repeat_receipt
        self._local = local
        self._poll_over = threading.Event()

    def start(self) -> None:
        self._threads.repeat(self._receive)

    def poll_anew(self) -> None:
        """Begin another poll at once, since the one under way does not ask for a session that has just opened."""
        self._poll_over.set()

    def _receive(self) -> None:
        # After an outage, pending messages may be stale until the monitor knows what happened since.
        self._caught_up.wait()
        over = threading.Event()
        self._poll_over = over
        if self._mailbox.in_use:
            self._threads.start(self._poll, over)
        over.wait()

    def _poll(self, over: threading.Event) -> None:
        try:
            for message_id in self._mailbox.collect(POLL_WAIT_S):
                self._repeat_receipt(message_id)
        except RuntendError as error:
            log.debug("a poll failed: %s", error)
            self._pause()
        except Exception as error:
            self._threads.on_error(error)
            self._pause()
        over.set()

    def _pause(self) -> None:
        if self._local:
            self._threads.pause(RETRY_LOCAL_S)
        else:
            self._threads.pause(RETRY_TEAM_S)
