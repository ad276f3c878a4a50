"""The model of a user's own host as the judge. One check asks their link, and a later one takes the answer."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from runtend.monitor.judges.consult import answered, failed
from runtend.monitor.judges.failures import LASTING_PAUSE_S, JudgeError
from runtend.protocol.checks import Check
from runtend.protocol.events import Seconds, Timestamp
from runtend.protocol.judging import INTERVALS_S, Answer, HostAnswer, HostFailure, HostQuestion, within_size
from runtend.protocol.model import Model
from runtend.protocol.settings import JudgeSettings
from runtend.text.display import brief

HOST = "host"
TIMES_LONGER = 4  # A host's program has to start first, so it may take this many times as long as a call to an API.
ANSWER_TRAVELS_S = 1
MAX_MODEL_CHARS = 80
MAX_REASON_CHARS = 300

FAILURES: dict[HostFailure, JudgeError] = {
    "not_allowed": JudgeError("judge.provider is no longer host on the job's machine", "lasting", LASTING_PAUSE_S),
    "no_host": JudgeError("found no host's program to ask; `runtend doctor` names them", "lasting", LASTING_PAUSE_S),
    "logged_out": JudgeError("the host is not logged in", "lasting", LASTING_PAUSE_S),
    "rate_limited": JudgeError("the host's rate or usage limit was hit", "lasting", LASTING_PAUSE_S),
    "budget": JudgeError("the budget judge.host_daily_calls is spent until 00:00 UTC", "budget", INTERVALS_S[-1]),
    "slow": JudgeError("no answer within four times judge.timeout_s"),
    "invalid": JudgeError("the answer is not valid"),
    "failed": JudgeError("the host's call failed; `runtend doctor` shows why"),
}


class Asking(Model):
    """A question that is out. It is stored with the check's schedule, so no worker waits for it."""

    to: str
    question: HostQuestion
    deadline: Timestamp
    failures: int = 0
    seen: dict[str, float | int | bool] = {}  # What the verdict is to say of its evidence.

    def conclude(self, answer: HostAnswer | None, now: Timestamp) -> Check | Seconds:
        """Return the finished check, or else how much longer to wait for the answer."""
        if answer is None and now < self.deadline:
            return self.deadline - now

        if answer is None:
            verdict = failed(HOST, FAILURES["slow"], self.failures, now)
        elif answer.reply is None:
            verdict = failed(HOST, FAILURES[answer.failure], self.failures, now)
        else:
            model = brief(answer.model, MAX_MODEL_CHARS)
            reason = brief(answer.reply.reason, MAX_REASON_CHARS)
            said = Answer(answer.reply.action, answer.reply.next_check_s, model, answer.tokens, reason)
            verdict = answered(HOST, said, now)
        return Check(verdict=verdict.model_copy(update=self.seen), evidence=self.question.evidence)


@dataclass(frozen=True)
class HostJudge:
    to: str
    settings: JudgeSettings

    def ask(self, about: Literal["job", "session"], evidence: Callable[[int], str], now: Timestamp) -> Asking:
        timeout_s = TIMES_LONGER * self.settings.timeout_s
        shown = within_size(evidence, self.settings.evidence_chars)
        question = HostQuestion(id=f"q-{secrets.token_hex(8)}", about=about, evidence=shown, timeout_s=timeout_s)
        return Asking(to=self.to, question=question, deadline=now + timeout_s + ANSWER_TRAVELS_S)
