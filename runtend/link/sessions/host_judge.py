"""Answers the monitor's questions with the model that the user's host is logged in to.

The monitor gives only the evidence. The prompt is written here, the budget is kept here, and only a verdict goes back.
"""

import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from filelock import FileLock

from runtend.errors import RuntendError
from runtend.link.connection.client import Client
from runtend.protocol.events import Seconds
from runtend.protocol.judging import (
    JOB_QUESTION,
    SESSION_QUESTION,
    HostAnswer,
    HostFailure,
    HostQuestion,
    Reply,
    system_prompt,
    unwrapped,
)
from runtend.protocol.settings import Settings
from runtend.system.home import Home, write_private
from runtend.text.secrets import Redactor

AT_ONCE = 2
MAX_TIMEOUT_S = 600
# A host expands `@file` and `$skill` in a prompt, and the evidence is a job's untrusted text.
_MENTIONS = str.maketrans("@$", "＠＄")
_FAILURES: dict[HostFailure, str] = {
    "rate_limited": r"\b429\b|rate.?limit|usage limit|quota|too many req|(?:hit|reached) your .{0,20}limit|balance",
    "logged_out": r"\b40[13]\b|log(?:ged)? ?in|unauthori[sz]ed|authenticat|api.?key|credential",
}


@dataclass(frozen=True)
class Written:
    text: str
    tokens: int = 0
    model: str = ""


class HostCallError(RuntendError):
    """Its text is the host's own, and stays on this machine."""

    def __init__(self, said: str, failure: HostFailure | None = None) -> None:
        super().__init__(said)
        named = (name for name, pattern in _FAILURES.items() if re.search(pattern, said, re.IGNORECASE))
        self.failure: HostFailure = failure or next(named, "failed")


AskModel = Callable[[str, str, Seconds], Written]  # From a system prompt, a text and a time limit. It offers no tools.


def put_question(ask: AskModel, question: HostQuestion, timeout_s: Seconds, redactor: Redactor) -> HostAnswer:
    """Raises `HostCallError`."""
    system = system_prompt(JOB_QUESTION if question.about == "job" else SESSION_QUESTION)
    written = ask(system, f"The evidence:\n{question.evidence.translate(_MENTIONS)}", timeout_s)
    try:
        reply = Reply.model_validate_json(unwrapped(written.text.strip()))
    except ValueError:
        raise HostCallError("the model's answer is not a verdict", "invalid") from None
    reply = reply.model_copy(update={"reason": redactor.label(reply.reason, 300)})
    return HostAnswer(id=question.id, reply=reply, model=written.model[:80], tokens=written.tokens)


class Answerer:
    def __init__(
        self, ask: AskModel, client: Client, home: Home, settings: Callable[[], Settings], redactor: Redactor
    ) -> None:
        self._ask = ask
        self._client = client
        self._home = home
        self._settings = settings
        self._redactor = redactor
        self._turns = threading.Semaphore(AT_ONCE)

    def take(self, question: HostQuestion) -> None:
        threading.Thread(target=self._send_answer, args=(question,), daemon=True).start()

    def _send_answer(self, question: HostQuestion) -> None:
        deadline = time.monotonic() + min(question.timeout_s, MAX_TIMEOUT_S)
        try:
            with self._turns:
                self._admit(left_s := deadline - time.monotonic())
                answer = put_question(self._ask, question, left_s, self._redactor)
        except Exception as error:  # Nothing here may reach the job's screen.
            answer = HostAnswer(id=question.id, failure=getattr(error, "failure", "failed"))
        with suppress(RuntendError):  # The question's deadline then tells the monitor.
            self._client.call("POST", "/v1/answers", answer.model_dump())

    def _admit(self, left_s: Seconds) -> None:
        settings = self._settings().judge
        file = self._home.folder("host-judge") / "today.json"
        if settings.provider != "host":
            raise HostCallError("", "not_allowed")
        if left_s <= 0:
            raise HostCallError("", "slow")
        today = time.strftime("%Y-%m-%d", time.gmtime())
        calls = 0
        with FileLock(file.with_suffix(".lock")):  # All of the user's links share the budget.
            with suppress(FileNotFoundError, ValueError):
                calls = json.loads(file.read_bytes()).get(today, 0)
            if settings.host_daily_calls != "unlimited" and calls >= settings.host_daily_calls:
                raise HostCallError("", "budget")
            write_private(file, json.dumps({today: calls + 1}))
