"""Plants a fault in a watch of its own, and waits for the monitor's reminder of it."""

import os
import queue
import time

from runtend.errors import RuntendError
from runtend.hosts.trial.trial import forget
from runtend.link.connection.client import Client
from runtend.link.link import Link
from runtend.link.reading.intake import Intake
from runtend.link.watch import LinkWatch, new_id
from runtend.protocol.events import NO_AGENT, TRIAL_PURPOSE, Ended, Seconds, SessionOpened, Started
from runtend.protocol.messages import Message
from runtend.protocol.settings import Settings
from runtend.text.secrets import Redactor

REMINDER_PATIENCE_S = 20
LEAVE_PATIENCE_S = 2


class _MessageQueue:
    """Takes the link's messages, in place of a screen or an agent."""

    def __init__(self) -> None:
        self.messages: queue.Queue[Message] = queue.Queue()

    def deliver(self, message: Message) -> None:
        self.messages.put(message)

    def withdraw(self, message: Message) -> None:
        """Nothing is shown, so there is nothing to take back."""

    def notify(self, text: str) -> None:
        """The check reports its own failure, so a notice adds nothing."""


def time_round_trip(client: Client, settings: Settings) -> Seconds:
    received = _MessageQueue()
    link = Link(client, settings, received)
    session = new_id("doctor")
    began = time.time()

    watch = LinkWatch(Intake(new_id("w"), Redactor(environ=os.environ)), began)
    watch.add_pipe("doctor").write(f"{watch.id}: OSError: No space left on device (a trial)\n".encode())
    watch.start(Started(at=began, watch=watch.id, session=session, purpose=TRIAL_PURPOSE, ask_judge="never"))
    link.open_session(SessionOpened(at=began, session=session, host=NO_AGENT, mode="act"))
    link.add(watch)
    link.start()

    try:
        reminder = received.messages.get(timeout=REMINDER_PATIENCE_S)
        took_s = time.time() - began
        link.seen(reminder.id)
    except queue.Empty:
        raise RuntendError(f"a planted fault brought no reminder; {_advice(client)}") from None
    finally:
        link.end(Ended(watch=watch.id, at=time.time(), how="detached"))
        link.leave(watch.id, patience_s=LEAVE_PATIENCE_S)
        forget(session, client)
    return took_s


def _advice(client: Client) -> str:
    if client.target.local:
        return f"{client.target.local.log_file} should say why"
    return "check the `digest` workers"
