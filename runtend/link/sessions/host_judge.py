"""Answers the monitor's questions with the model that the user's host is logged in to.

The monitor gives only the evidence. The prompt is written here, the budget is kept here, and only a verdict goes back.
"""

import json
import logging
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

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

log = logging.getLogger(__name__)

AT_ONCE = 2
MAX_REASON_CHARS = 300
MAX_MODEL_CHARS = 80
MAX_TIMEOUT_S = 600
# A host expands `@file` and `$skill` in a prompt, and the evidence is a job's untrusted text.
_MENTIONS = str.maketrans("@$", "＠＄")
_FAILURES: dict[HostFailure, str] = {
    "rate_limited": r"\b429\b|rate.?limit|usage limit|quota|too many req|(?:hit|reached) your .{0,20}limit|balance",
    "logged_out": r"\b40[13]\b|log(?:ged)? ?in|unauthori[sz]ed|authenticat|api.?key|credential",
}


@dataclass(frozen=True)
class Written:
    """What a model has answered."""

    text: str
    tokens: int = 0
    model: str = ""


class HostCallError(RuntendError):
    """A host's model gave no verdict. The error's text is the host's own, and stays on this machine."""

    def __init__(self, said: str, failure: HostFailure | None = None) -> None:
        super().__init__(said)
        self.failure = failure or _failure_in(said)


def _failure_in(said: str) -> HostFailure:
    for failure, pattern in _FAILURES.items():
        if re.search(pattern, said, re.IGNORECASE):
            return failure
    return "failed"


# It takes a system prompt, a text and a time limit, and offers the model no tools.
AskModel = Callable[[str, str, Seconds], Written]


def put_question(ask: AskModel, question: HostQuestion, timeout_s: Seconds, redactor: Redactor) -> HostAnswer:
    """Return the model's verdict, or raise `HostCallError`."""
    if question.about == "job":
        system = system_prompt(JOB_QUESTION)
    else:
        system = system_prompt(SESSION_QUESTION)
    written = ask(system, f"The evidence:\n{question.evidence.translate(_MENTIONS)}", timeout_s)
    try:
        reply = Reply.model_validate_json(unwrapped(written.text.strip()))
    except ValueError:
        raise HostCallError("the model's answer is not a verdict", "invalid") from None
    reply = reply.model_copy(update={"reason": redactor.label(reply.reason, MAX_REASON_CHARS)})
    return HostAnswer(id=question.id, reply=reply, model=written.model[:MAX_MODEL_CHARS], tokens=written.tokens)


class Answerer:
    """Answers each question on a thread of its own, within the user's daily budget."""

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
        answer = self._answer(question)
        try:
            self._client.answer(answer)
        except RuntendError:  # The monitor finds out when the question's deadline passes.
            log.warning("the host's verdict did not reach the monitor", exc_info=True)

    def _answer(self, question: HostQuestion) -> HostAnswer:
        deadline = time.monotonic() + min(question.timeout_s, MAX_TIMEOUT_S)
        try:
            with self._turns:
                left_s = deadline - time.monotonic()
                self._admit(left_s)
                return put_question(self._ask, question, left_s, self._redactor)
        except HostCallError as error:
            log.warning("the host's model gave no verdict (%s): %s", error.failure, error)
            return HostAnswer(id=question.id, failure=error.failure)
        except Exception:  # Nothing that goes wrong here may reach the job's screen.
            log.exception("the host's model could not be asked")
            return HostAnswer(id=question.id, failure="failed")

    def _admit(self, left_s: Seconds) -> None:
        """Count one more call against today's budget, or raise `HostCallError` if no call may be made."""
        settings = self._settings().judge
        if settings.provider != "host":
            raise HostCallError("judge.provider is not host", "not_allowed")
        if left_s <= 0:
            raise HostCallError("the time ran out while other questions were answered", "slow")

        file = self._home.folder("host-judge") / "today.json"
        today = time.strftime("%Y-%m-%d", time.gmtime())
        with FileLock(file.with_suffix(".lock")):  # All of the user's links share the budget.
            calls = _calls_on(today, file)
            if settings.host_daily_calls != "unlimited" and calls >= settings.host_daily_calls:
                raise HostCallError("judge.host_daily_calls is spent", "budget")
            write_private(file, json.dumps({today: calls + 1}))


def _calls_on(day: str, file: Path) -> int:
    try:
        return int(json.loads(file.read_bytes()).get(day, 0))
    except (FileNotFoundError, ValueError):
        return 0
