"""The link: threads that read the watches, send the spool, receive messages and send what other links left."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal

from runtend.errors import RefusedError, RuntendError
from runtend.link.connection.client import Client
from runtend.link.sending.contact import Contact
from runtend.link.sending.mailbox import ChoicesKeeper, Mailbox, Recipient
from runtend.link.sending.pace import Pace
from runtend.link.sending.sender import send_batch, send_left_behind
from runtend.link.sending.spool import Spool
from runtend.link.watch import LinkWatch
from runtend.protocol.events import Accepted, Acknowledged, Ended, Event, Gap, Output, SessionOpened, Started, Timestamp
from runtend.protocol.judging import HostQuestion
from runtend.protocol.settings import Settings
from runtend.system.waiting import wait_until

log = logging.getLogger(__name__)

# Files are read less often while nothing is written. A pipe wakes us.
READ_EVERY_S = 0.1
IDLE_READ_EVERY_S = 0.5
REST_OF_LINE_S = 0.005  # Some programs write a line and its end apart.
FIRST_BATCH_S = 0.01  # The session, the start of its job and the end of a short one then share a request.
POLL_WAIT_S = 25
ADOPT_EVERY_S = 5


class Link:
    def __init__(
        self, client: Client, settings: Settings, host: Recipient, choices: ChoicesKeeper | None = None
    ) -> None:
        self.client = client
        self.contact = Contact(host.notify)
        self._host = host
        self._spool_bytes = settings.link.spool_mb * 1024 * 1024
        self._spool = Spool.create(client.target.spools, self._spool_bytes)
        self._mailbox = Mailbox(client, host.deliver, host.withdraw, choices)
        self._sessions: dict[str, SessionOpened] = {}
        self._watches: dict[str, LinkWatch] = {}
        self._reading = threading.Lock()
        self._adopting = threading.Lock()
        self._unsent = threading.Event()
        self._pace = Pace()
        self._to_read = threading.Event()
        self._read_gap_s = READ_EVERY_S
        self._caught_up = threading.Event()
        self._closed = threading.Event()
        self._poll_over = threading.Event()
        self._told: set[str] = set()
        self._resuming = False

    def start(self, *, resuming: bool = False) -> None:
        """When `resuming` an earlier link's watches, what that link left unsent must go first."""
        self._resuming = resuming
        self._unsent.set()
        for step, after_s in ((self._read, 0), (self._send, FIRST_BATCH_S), (self._receive, 0)):
            threading.Thread(target=self._repeat, args=(step, after_s), daemon=True).start()
        threading.Thread(target=self._adopt, daemon=True).start()

    def open_session(self, session: SessionOpened) -> None:
        self._sessions[session.session] = session
        self.listen_for(session.session)
        self.append([session])

    def close_session(self, session: str) -> None:
        self._sessions.pop(session, None)
        self._mailbox.close(session)

    def add(self, watch: LinkWatch) -> None:
        with self._reading:
            self._watches[watch.id], watch.wake = watch, self._to_read.set
        self._to_read.set()

    def end(self, ending: Ended) -> None:
        with self._reading:
            if watch := self._watches.pop(ending.watch, None):
                self.append(watch.end(ending))

    def release(self, watch_id: str) -> None:
        """Stop reading, without saying that the watch has ended."""
        with self._reading:
            self._watches.pop(watch_id, None)

    @contextmanager
    def settled(self, watch_ids: Iterable[str]) -> Iterator[None]:
        """All that these watches have read is in the spool, and nothing more is read meanwhile."""
        with self._reading:
            self._read_watches(watch_ids)
            yield

    def seen(self, message_id: str) -> None:
        self.acknowledge(message_id, "seen")

    def acknowledge(self, message_id: str, receipt: Literal["delivered", "seen"], at: Timestamp | None = None) -> None:
        if receipt == "seen":
            self._mailbox.note_seen(message_id)
        self.append([Acknowledged(at=at or time.time(), message=message_id, receipt=receipt)])

    def listen_for(self, mailbox: str) -> None:
        """Poll for messages to an id that is not a session, such as a stoppable job's orders."""
        self._mailbox.open(mailbox)
        self._poll_over.set()

    def answer_with(self, answer: Callable[[HostQuestion], None]) -> None:
        self._mailbox.answer = answer

    def leave(self, watch_id: str, patience_s: float) -> None:
        """Wait a moment for the monitor's last word on an ended watch. What is unsent then stays in the spool."""
        listener = threading.Thread(target=self._hear_out, args=(watch_id,), daemon=True)
        listener.start()
        listener.join(patience_s)
        self.close()

    def _hear_out(self, watch_id: str) -> None:
        def concluded() -> bool:
            if not self._spool.empty or watch_id in self._watches:
                return False
            return self.client.has_concluded(watch_id)

        def hopeless() -> bool:
            problem = self.contact.problem  # A local monitor may be about to come up.
            return bool(problem) and (not self.client.target.local or isinstance(problem, RefusedError))

        with suppress(RuntendError, sqlite3.Error):
            if wait_until(lambda: hopeless() or concluded(), timeout_s=30) and not hopeless():
                self._mailbox.collect(wait_s=0)
                wait_until(lambda: self._spool.empty, timeout_s=30)

    def flush(self, patience_s: float) -> None:
        """Close, after a moment for the spool to empty."""
        self._pace.hurry()
        self._unsent.set()
        wait_until(lambda: self._spool.empty or self.contact.problem, patience_s)
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._to_read.set()
        self._spool.close()

    def append(self, events: Sequence[Event], *, alert: bool = False) -> None:
        if events:
            self._spool.append(events)
            self._pace.note(events, alert=alert)
            self._unsent.set()

    def _repeat(self, step: Callable[[], None], after_s: float) -> None:
        self._closed.wait(after_s)
        while not self._closed.is_set():
            try:
                step()
            except Exception as error:  # A full disk or a bug of ours must reach neither the job nor the host.
                self.impaired(error)
                self._closed.wait(1)

    def impaired(self, error: Exception) -> None:
        if self._closed.is_set():
            return
        log.error("watching is impaired", exc_info=error)
        if isinstance(error, sqlite3.Error):
            cause = "the link cannot write its spool"
        else:
            cause = type(error).__name__
        self._tell_once(f"watching is impaired: {cause}: {error}")

    def _tell_once(self, text: str) -> None:
        if text not in self._told and len(self._told) < 20:
            self._told.add(text)
            self._host.notify(text)

    def _read(self) -> None:
        self._to_read.clear()
        with self._reading:
            had_output = self._read_watches(list(self._watches))
        if had_output:
            self._read_gap_s = READ_EVERY_S
        else:
            self._read_gap_s = min(2 * self._read_gap_s, IDLE_READ_EVERY_S)
        began = time.monotonic()
        if self._to_read.wait(self._read_gap_s if self._watches else None):
            # At once, a flood would be read a little at a time.
            self._closed.wait(max(began + READ_EVERY_S - time.monotonic(), REST_OF_LINE_S))

    def _read_watches(self, names: Iterable[str]) -> bool:
        """True if any had output."""
        events: list[Event] = []
        alert = False
        for watch in filter(None, map(self._watches.get, names)):
            if polled := watch.poll(now := time.time()):
                events = [*events, *polled]
                alert = alert or watch.is_alert(now)
            if watch.ended:
                self._watches.pop(watch.id, None)
        self.append(events, alert=alert)
        return any(isinstance(event, Output | Gap) for event in events)

    def _send(self) -> None:
        self._unsent.clear()
        if self._spool.empty:
            self._caught_up.set()
            self._unsent.wait()
        elif (wait_s := self._pace.due_at - time.monotonic()) > 0 and not self._spool.has_a_full_batch:
            self._unsent.wait(wait_s)
        else:
            self._send_batch()

    def _send_batch(self) -> None:
        try:
            if self._resuming:
                self._send_left_behind()
                self._resuming = False
            self._pace.sending(time.monotonic())
            accepted = send_batch(self.client, self._spool)
        except RuntendError as error:
            self._caught_up.clear()
            self._pace.hurry()
            self._closed.wait(self.contact.failed(error))
            return
        self._pace.heed(accepted)
        self._heed(accepted)
        self.contact.worked()
        if self._spool.behind:
            self._pace.hurry()
        else:
            self._caught_up.set()

    def _heed(self, accepted: Accepted) -> None:
        if self._watches:  # Their heartbeats make each answer a fair sample.
            self.contact.heard_of_lag(accepted.behind_s)
        if accepted.refused_watches:
            self._tell_once("a job is not watched: you have too many live watches on this monitor")
        for name in [*accepted.refused_watches, *accepted.finished_watches]:
            if watch := self._watches.pop(name, None):
                self.append([Ended(watch=name, at=time.time(), how="detached")])  # So that the spool lets go of it.
                watch.ended = True
        # The monitor lost its data, or gave these up during a very long outage.
        forgotten = [w.spec for name in accepted.unknown_watches if (w := self._watches.get(name)) and w.spec]
        if forgotten or self._sessions.keys() & accepted.unknown_sessions:
            self.append([*self._sessions.values(), *map(_sent_again, forgotten)])

    def _receive(self) -> None:
        # After an outage, pending messages may be stale until the monitor knows what happened since.
        self._caught_up.wait()
        over = self._poll_over = threading.Event()  # A new session ends it early: it is not in the poll under way.
        if self._mailbox.in_use:
            threading.Thread(target=self._poll, args=(over,), daemon=True).start()
        over.wait()

    def _poll(self, over: threading.Event) -> None:
        try:
            for name in self._mailbox.collect(POLL_WAIT_S):
                self.seen(name)
        except Exception as error:
            if not isinstance(error, RuntendError):
                self.impaired(error)
            self._closed.wait(0.3 if self.client.target.local else 2)
        over.set()

    def _adopt(self) -> None:
        """A job can end while the monitor is away, and its link with it. Whichever link is left sends its spool."""
        while not self._closed.is_set():
            self._caught_up.wait()
            with suppress(Exception):  # They stay for the next turn.
                self._send_left_behind()
            if self.client.target.local:
                return  # The local monitor looks for them by itself.
            self._closed.wait(ADOPT_EVERY_S)

    def _send_left_behind(self) -> None:
        with self._adopting:  # Otherwise one thread would pass over the spool that the other is still sending.
            send_left_behind(self.client, self._spool_bytes)


def _sent_again(spec: Started) -> Started:
    """Its count of messages is lost, so it starts past any that it can have reached, and no id repeats."""
    return spec.model_copy(update={"first_message": 100 * (max(int(time.time() - spec.at), 0) + 1)})
