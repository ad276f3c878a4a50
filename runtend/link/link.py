"""The link: threads that read the watches, send the spool, receive messages and send what other links left."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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
HEAR_OUT_S = 30
# The pauses after a failure.
RETRY_STEP_S = 1
RETRY_LOCAL_POLL_S = 0.3
RETRY_TEAM_POLL_S = 2
MAX_NOTICES = 20
MESSAGES_PER_S = 100  # More than any watch can have been sent.


class Link:
    def __init__(
        self, client: Client, settings: Settings, host: Recipient, choices: ChoicesKeeper | None = None
    ) -> None:
        self.client = client
        self.contact = Contact(self._notify)
        self._host = host
        self._spool_bytes = settings.link.spool_mb * 1024 * 1024
        self._spool = Spool.create(client.target.spools, self._spool_bytes)
        self._mailbox = Mailbox(client, host.deliver, host.withdraw, choices)
        self._sessions: dict[str, SessionOpened] = {}
        self._watches: dict[str, LinkWatch] = {}
        self._pace = Pace()
        self._read_gap_s = READ_EVERY_S
        self._told: set[str] = set()
        self._resuming = False

        self._reading = threading.Lock()
        self._adopting = threading.Lock()
        self._to_read = threading.Event()  # Wakes the thread that reads.
        self._unsent = threading.Event()  # Wakes the thread that sends.
        self._caught_up = threading.Event()  # The monitor has all but the latest events.
        self._poll_over = threading.Event()
        self._closed = threading.Event()

    def start(self, *, resuming: bool = False) -> None:
        """Start the threads. When `resuming` an earlier link's watches, what that link left unsent goes first."""
        self._resuming = resuming
        self._unsent.set()
        _in_background(self._repeat, self._read)
        _in_background(self._repeat, self._send, FIRST_BATCH_S)
        _in_background(self._repeat, self._receive)
        _in_background(self._adopt)

    def open_session(self, session: SessionOpened) -> None:
        self._sessions[session.session] = session
        self.listen_for(session.session)
        self.append([session])

    def close_session(self, session: str) -> None:
        self._sessions.pop(session, None)
        self._mailbox.close(session)

    def add(self, watch: LinkWatch) -> None:
        with self._reading:
            self._watches[watch.id] = watch
            watch.wake = self._to_read.set
        self._to_read.set()
        log.debug("reading watch %s", watch.id)

    def end(self, ending: Ended) -> None:
        with self._reading:
            watch = self._watches.pop(ending.watch, None)
            if watch:
                self.append(watch.end(ending))
        log.debug("watch %s has ended: %s", ending.watch, ending.how)

    def release(self, watch_id: str) -> None:
        """Stop reading, without saying that the watch has ended."""
        with self._reading:
            watch = self._watches.pop(watch_id, None)
            if watch:
                watch.let_go()

    @contextmanager
    def settled(self, watch_ids: Iterable[str]) -> Iterator[None]:
        """Put all that these watches can read into the spool, and read nothing more until the block ends."""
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
        _in_background(self._hear_out, watch_id).join(patience_s)
        self.close()

    def _hear_out(self, watch_id: str) -> None:
        try:
            settled = wait_until(lambda: self._is_hopeless() or self._has_concluded(watch_id), HEAR_OUT_S)
            if settled and not self._is_hopeless():
                self._mailbox.collect(wait_s=0)
                wait_until(lambda: self._spool.empty, HEAR_OUT_S)
        except (RuntendError, sqlite3.Error):
            log.debug("left without the monitor's last word", exc_info=True)

    def _has_concluded(self, watch_id: str) -> bool:
        if not self._spool.empty or watch_id in self._watches:
            return False
        return self.client.has_concluded(watch_id)

    def _is_hopeless(self) -> bool:
        problem = self.contact.problem
        if self.client.target.local:  # One that cannot be reached may be about to come up.
            return isinstance(problem, RefusedError)
        return problem is not None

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

    def _repeat(self, step: Callable[[], None], after_s: float = 0) -> None:
        self._closed.wait(after_s)
        while not self._closed.is_set():
            try:
                step()
            except Exception as error:  # A full disk or a bug of ours must reach neither the job nor the host.
                self.impaired(error)
                self._closed.wait(RETRY_STEP_S)

    def impaired(self, error: Exception) -> None:
        """Log an error that we did not expect, and tell the host once."""
        if self._closed.is_set():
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

    def _read(self) -> None:
        self._to_read.clear()
        with self._reading:
            had_output = self._read_watches(list(self._watches))
        if had_output:
            self._read_gap_s = READ_EVERY_S
        else:
            self._read_gap_s = min(2 * self._read_gap_s, IDLE_READ_EVERY_S)

        began = time.monotonic()
        if self._watches:
            woken = self._to_read.wait(self._read_gap_s)
        else:
            woken = self._to_read.wait()
        if woken:  # If we read at once, a flood would be read a little at a time.
            self._closed.wait(max(began + READ_EVERY_S - time.monotonic(), REST_OF_LINE_S))

    def _read_watches(self, names: Iterable[str]) -> bool:
        """Put what these watches have read into the spool, and return whether any had output."""
        events: list[Event] = []
        alert = False
        for name in names:
            watch = self._watches.get(name)
            if not watch:
                continue
            now = time.time()
            polled = watch.poll(now)
            if polled:
                events += polled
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
            return

        wait_s = self._pace.due_at - time.monotonic()
        if wait_s > 0 and not self._spool.has_a_full_batch:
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
            log.debug("a batch was not sent: %s", error)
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
            watch = self._watches.pop(name, None)
            if watch:
                log.debug("the monitor is done with watch %s", name)
                self.append([Ended(watch=name, at=time.time(), how="detached")])  # So that the spool lets go of it.
                watch.ended = True
                watch.let_go()
        self._introduce_again(accepted)

    def _introduce_again(self, accepted: Accepted) -> None:
        """Send the starts again if the monitor has lost its data, or gave them up during a very long outage."""
        starts = []
        for name in accepted.unknown_watches:
            watch = self._watches.get(name)
            if watch and watch.spec:
                starts.append(_sent_again(watch.spec))
        if starts or self._sessions.keys() & accepted.unknown_sessions:
            self.append([*self._sessions.values(), *starts])

    def _receive(self) -> None:
        # After an outage, pending messages may be stale until the monitor knows what happened since.
        self._caught_up.wait()
        over = threading.Event()
        self._poll_over = over  # A new session sets it early, since the poll under way is not for that session.
        if self._mailbox.in_use:
            _in_background(self._poll, over)
        over.wait()

    def _poll(self, over: threading.Event) -> None:
        try:
            for name in self._mailbox.collect(POLL_WAIT_S):
                self.seen(name)
        except RuntendError as error:
            log.debug("a poll failed: %s", error)
            self._pause_polling()
        except Exception as error:
            self.impaired(error)
            self._pause_polling()
        over.set()

    def _pause_polling(self) -> None:
        if self.client.target.local:
            self._closed.wait(RETRY_LOCAL_POLL_S)
        else:
            self._closed.wait(RETRY_TEAM_POLL_S)

    def _adopt(self) -> None:
        """Send the spools of links that ended with their jobs while the monitor was away."""
        while not self._closed.is_set():
            self._caught_up.wait()
            try:
                self._send_left_behind()
            except RuntendError as error:
                log.debug("other links' spools wait for the next turn: %s", error)
            except Exception:
                log.exception("other links' spools could not be sent")
            if self.client.target.local:
                return  # The local monitor looks for them by itself.
            self._closed.wait(ADOPT_EVERY_S)

    def _send_left_behind(self) -> None:
        with self._adopting:  # Otherwise one thread would pass over the spool that the other is still sending.
            send_left_behind(self.client, self._spool_bytes)


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _sent_again(spec: Started) -> Started:
    """Return the start with a count of messages past any that was lost with it, so that no message id repeats."""
    age_s = max(int(time.time() - spec.at), 0)
    return spec.model_copy(update={"first_message": MESSAGES_PER_S * (age_s + 1)})
