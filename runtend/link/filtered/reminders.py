"""Tells one session of the failures that its filters have hidden.

The link writes this reminder itself, since it must be in the model's very next request, and since the monitor may not
see all of its evidence. The monitor says whether it is wanted, and records it afterwards.
"""

import logging
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable

from runtend.detect.hidden_failure import (
    FailedCheck,
    Hidden,
    HiddenFailure,
    evidence_of,
    first_receipt,
    shows_cause,
    summary_of,
    what_is_hidden,
    write_reminder,
)
from runtend.detect.jobs.withholding import Withholder
from runtend.errors import RuntendError
from runtend.link.bridge.context import Context
from runtend.link.bridge.orders import Deliver
from runtend.link.filtered.one_voice import OneVoice
from runtend.protocol.events import Mode, Reminded
from runtend.protocol.messages import Reminding
from runtend.text.signatures import table_for

log = logging.getLogger(__name__)

MONITOR_PATIENCE_S = 0.5
KEPT_MARKS = 20


class Reminders:
    def __init__(
        self, session: str, mode: Mode | None, context: Context, one_voice: OneVoice, record: Callable[[Reminded], None]
    ) -> None:
        self._session = session
        self._context = context
        self._one_voice = one_voice
        self._record = record
        self._reminding = Reminding(mode=mode or "observe")  # Until the monitor has answered.
        self._known: deque[str] = deque(maxlen=KEPT_MARKS)
        self._unseen: dict[str, Reminded] = {}

    def consider(self, check: FailedCheck, message: str, kept: str | None) -> None:
        """Remind the agent, with that id, if the filter has hidden something."""
        hidden = what_is_hidden(check, list(self._known))
        if hidden:
            self._remind(check, hidden, message, kept)
        elif shows_cause(check):
            self._known.append(check.mark)

    def seen(self, message: str) -> bool:
        """Record a reminder that the model has now had. Return False if it is none of these."""
        reminded = self._unseen.pop(message, None)
        if reminded:
            self._record(reminded)
        return reminded is not None

    def forget_causes(self) -> None:
        self._known.clear()

    def _remind(self, check: FailedCheck, hidden: Hidden, message: str, kept: str | None) -> None:
        if not HiddenFailure.settings_in(self._context.settings.watch).enabled:
            return
        summary = summary_of(check, hidden)
        evidence = evidence_of(check, hidden)
        may_leave = self._what_may_leave(evidence)
        receipt = first_receipt(self._ask_the_monitor(), may_leave)
        if not receipt:
            return

        reminded = Reminded(
            session=self._session,
            at=time.time(),
            message=message,
            cause=HiddenFailure.NAME,
            summary=summary,
            evidence=may_leave,
            text=write_reminder(message, summary, may_leave, kept),
        )
        if receipt != "muted":
            self._known.append(check.mark)
        if receipt != "queued":
            self._record(reminded.model_copy(update={"receipt": receipt}))
        elif self._one_voice.lets_link_speak(check.command, check.began_at):
            self._unseen[message] = reminded
            text = write_reminder(message, summary, evidence, kept)
            self._context.write(Deliver(session=self._session, id=message, text=text, wakes=False, shown=False))

    def _what_may_leave(self, evidence: list[str]) -> list[str]:
        withholder = Withholder(secrets.token_bytes(16))
        table = table_for(self._context.settings.signatures)
        return [line for line in evidence if withholder.line(line, table) == line]

    def _ask_the_monitor(self) -> Reminding:
        """Return its answer, or else its last one. It may be down, or still starting."""
        asking = threading.Thread(target=self._fetch, daemon=True)
        asking.start()
        asking.join(MONITOR_PATIENCE_S)
        return self._reminding

    def _fetch(self) -> None:
        try:
            answer = self._context.link.client.reminding(self._session)
        except RuntendError as error:
            log.debug("the monitor did not say whether to remind: %s", error)
            return
        self._reminding = answer
