"""The link as an adapter sees it. Behind it, threads read the watches, send the spool and receive messages."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Literal

from runtend.errors import RefusedError, RuntendError
from runtend.link.connection.client import Client
from runtend.link.live_watches import LiveWatches
from runtend.link.sending.contact import Contact
from runtend.link.sending.mailbox import ChoicesKeeper, Mailbox, Recipient
from runtend.link.sending.receiver import Receiver
from runtend.link.sending.uploader import Uploader
from runtend.link.threads import Threads
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Accepted, Acknowledged, Ended, Event, SessionOpened, Started, Timestamp
from runtend.protocol.judging import HostQuestion
from runtend.protocol.settings import Settings
from runtend.system.waiting import wait_until

log = logging.getLogger(__name__)

MEGABYTE = 1024 * 1024
HEAR_OUT_S = 30
MAX_NOTICES = 20
MESSAGES_PER_S = 100  # More than any watch can have been sent.


class Link:
    def __init__(
        self, client: Client, settings: Settings, host: Recipient, choices: ChoicesKeeper | None = None
    ) -> None:
        self.client = client
        self.contact = Contact(self._notify)
        self._host = host
        self._sessions: dict[str, SessionOpened] = {}
        self._told: set[str] = set()

        self._threads = Threads(on_error=self.impaired)
        self._uploader = Uploader(client, settings.link.spool_mb * MEGABYTE, self.contact, self._threads, self._heed)
        self._watches = LiveWatches(self._uploader, self._threads)
        self._mailbox = Mailbox(client, host.deliver, host.withdraw, choices)
        is_local = client.target.local is not None
        self._receiver = Receiver(self._mailbox, self._threads, self._uploader.caught_up, self.seen, local=is_local)

    def start(self, *, resuming: bool = False) -> None:
        """Start the threads. When `resuming` an earlier link's watches, what that link left unsent goes first."""
        self._watches.start()
        self._uploader.start(left_behind_first=resuming)
        self._receiver.start()

    def append(self, events: Sequence[Event]) -> None:
        """Put events into the spool, from where they are sent."""
        self._uploader.append(events)

    # Sessions and their messages.

    def open_session(self, session: SessionOpened) -> None:
        self._sessions[session.session] = session
        self.listen_for(session.session)
        self.append([session])

    def close_session(self, session: str) -> None:
        self._sessions.pop(session, None)
        self._mailbox.close(session)

    def listen_for(self, mailbox: str) -> None:
        """Poll for messages to an id. It need not be a session's: a stoppable job has one for its orders."""
        self._mailbox.open(mailbox)
        self._receiver.poll_anew()

    def answer_with(self, answer: Callable[[HostQuestion], None]) -> None:
        """Take the monitor's questions for the host's model."""
        self._mailbox.answer = answer

    def seen(self, message_id: str) -> None:
        self.acknowledge(message_id, "seen")

    def acknowledge(self, message_id: str, receipt: Literal["delivered", "seen"], at: Timestamp | None = None) -> None:
        if receipt == "seen":
            self._mailbox.note_seen(message_id)
        self.append([Acknowledged(at=at or time.time(), message=message_id, receipt=receipt)])

    # Watches.

    def add(self, watch: LinkWatch) -> None:
        self._watches.add(watch)

    def end(self, ending: Ended) -> None:
        """Read the rest of a watch, and say how it ended."""
        self._watches.end(ending)

    def release(self, watch_id: str) -> None:
        """Stop reading, without saying that the watch has ended."""
        self._watches.release(watch_id)

    def settled(self, watch_ids: Iterable[str]) -> AbstractContextManager[None]:
        """Put all that these watches can read into the spool, and read nothing more until the block ends."""
        return self._watches.settled(watch_ids)

    # Closing. What is still unsent stays in the spool, for a later link.

    def leave(self, watch_id: str, patience_s: float) -> None:
        """Close, after a moment for the monitor's last word on an ended watch."""
        self._threads.start(self._hear_out, watch_id).join(patience_s)
        self.close()

    def flush(self, patience_s: float) -> None:
        """Close, after a moment for the spool to empty."""
        self._uploader.hurry()
        wait_until(lambda: self._uploader.all_sent or self.contact.problem, patience_s)
        self.close()

    def close(self) -> None:
        self._threads.close()
        self._watches.wake()
        self._uploader.close()
        self._watches.finish_keeping()

    def _hear_out(self, watch_id: str) -> None:
        try:
            settled = wait_until(lambda: self._is_hopeless() or self._has_concluded(watch_id), HEAR_OUT_S)
            if settled and not self._is_hopeless():
                self._mailbox.collect(wait_s=0)
                wait_until(lambda: self._uploader.all_sent, HEAR_OUT_S)
        except (RuntendError, sqlite3.Error):
            log.debug("left without the monitor's last word", exc_info=True)

    def _has_concluded(self, watch_id: str) -> bool:
        if not self._uploader.all_sent or self._watches.get(watch_id):
            return False
        return self.client.has_concluded(watch_id)

    def _is_hopeless(self) -> bool:
        """Return whether it is no use to wait for the monitor."""
        problem = self.contact.problem
        if self.client.target.local:  # One that cannot be reached may be about to come up.
            return isinstance(problem, RefusedError)
        return problem is not None

    # The link's own notices.

    def impaired(self, error: Exception) -> None:
        """Log an error that we did not expect, and tell the host once."""
        if self._threads.closed:  # A step that was under way has most likely found the spool closed.
            log.debug("a step failed after the link had closed", exc_info=error)
            return
        log.error("watching is impaired", exc_info=error)
        if isinstance(error, sqlite3.Error):
            cause = "the link cannot write its spool"
        else:
            cause = type(error).__name__
        self._tell_once(f"watching is impaired: {cause}: {error}")

    def _tell_once(self, text: str) -> None:
        if text not in self._told and len(self._told) < MAX_NOTICES:
            self._told.add(text)
            self._host.notify(text)

    def _notify(self, text: str) -> None:
        log.warning("%s", text)
        self._host.notify(text)

    # The monitor's answer to a batch.

    def _heed(self, accepted: Accepted) -> None:
        if self._watches:  # Their heartbeats make each answer a fair sample.
            self.contact.heard_of_lag(accepted.behind_s)
        if accepted.refused_watches:
            self._tell_once("a job is not watched: you have too many live watches on this monitor")
        for watch_id in [*accepted.refused_watches, *accepted.finished_watches]:
            self._watches.drop(watch_id)
        self._introduce_again(accepted)

    def _introduce_again(self, accepted: Accepted) -> None:
        """Send the starts again if the monitor has lost its data, or gave them up during a very long outage."""
        starts = []
        for watch_id in accepted.unknown_watches:
            watch = self._watches.get(watch_id)
            if watch and watch.spec:
                starts.append(_sent_again(watch.spec))
        if starts or self._sessions.keys() & accepted.unknown_sessions:
            self.append([*self._sessions.values(), *starts])


def _sent_again(spec: Started) -> Started:
    """Return the start with a count of messages past any that was lost with it, so that no message id repeats."""
    age_s = max(int(time.time() - spec.at), 0)
    return spec.model_copy(update={"first_message": MESSAGES_PER_S * (age_s + 1)})
