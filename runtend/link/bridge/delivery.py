"""Turns the monitor's messages into orders for the adapter."""

from collections.abc import Callable, Mapping

from runtend.link.bridge.orders import Deliver, Halt, Tell, Withdraw, WriteOrder
from runtend.link.bridge.session import AgentSession
from runtend.link.desktop import notify_desktop
from runtend.protocol.messages import FOR_THE_PERSON, STEERS_IGNORED, STOP_ORDER, Message
from runtend.protocol.settings import Settings


class Courier:
    """The link's `Recipient`. The link's threads call it, without the bridge's lock."""

    def __init__(
        self, sessions: Mapping[str, AgentSession], settings: Callable[[], Settings], write: WriteOrder
    ) -> None:
        self._sessions = sessions
        self._settings = settings
        self._write = write

    def deliver(self, message: Message) -> None:
        session = self._sessions.get(message.session)
        if message.cause == STOP_ORDER:
            if session:
                session.stop(message)
            return
        if session and message.kind == "reminder":
            session.note_reminder(message)
            if not session.one_voice.lets_watch_speak(message):
                session.context.link.seen(message.id)  # The agent has had this news with the call's result.
                return
        if session and session.open_answers.take(message):
            return

        for_person = message.cause in FOR_THE_PERSON
        wakes = message.kind in ("reminder", "stop")
        shown = message.kind != "notice" or for_person
        self._write(Deliver(session=message.session, id=message.id, text=message.text, wakes=wakes, shown=shown))

        if for_person:
            notify_desktop(message.summary)
        # Only this machine's own settings can let the monitor end a turn.
        halts = message.cause == STEERS_IGNORED and self._settings().supervisor.halt
        would_dismiss_a_prompt = session and session.needs.has_a_prompt
        if halts and not would_dismiss_a_prompt:
            self._write(Halt(session=message.session))

    def withdraw(self, message: Message) -> None:
        self._write(Withdraw(session=message.session, id=message.id))

    def notify(self, text: str) -> None:
        for session in list(self._sessions):
            self.tell(session, text)

    def tell(self, session: str, text: str) -> None:
        """Give one session a notice of the link's own."""
        self._write(Tell(session=session, text=f"[runtend] notice: {text}"))
