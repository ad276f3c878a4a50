"""TypeSafe's System One. It scores options and gives no reason."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from runtend.monitor.judges.providers.provider import Provider
from runtend.protocol.judging import INTERVAL_GUIDE, INTERVALS_S, Action, Answer, Question


class _Action(BaseModel):
    choice: Action
    # The answer also has a `confidence`, which is a different number and is not used.
    probabilities: dict[Action, Annotated[float, Field(ge=0, le=1)]]


class _Interval(BaseModel):
    choice: Literal["10", "30", "60", "120", "300", "600"]


class _Answers(BaseModel):
    action: _Action
    next_check_s: _Interval


class _JevUsage(BaseModel):
    input_tokens: int = Field(default=0, ge=0)
    output_tokens: int = Field(default=0, ge=0)


class _JevResponse(BaseModel):
    model: str = ""
    answers: _Answers
    usage: _JevUsage | None = None


def _request(model: str, question: Question, evidence: str) -> dict[str, Any]:
    intervals = {str(seconds): f"{seconds} seconds" for seconds in INTERVALS_S}
    return {
        "model": model,
        "questions": {
            "action": {"type": "choice", "instructions": question.instructions, "criteria": question.actions},
            "next_check_s": {"type": "choice", "instructions": INTERVAL_GUIDE, "criteria": intervals},
        },
        "state": evidence,
    }


def _answer(body: bytes) -> Answer:
    response = _JevResponse.model_validate_json(body)
    action = response.answers.action
    usage = response.usage
    if action.choice not in action.probabilities:
        raise ValueError("its choice has no probability")
    if usage:
        tokens = usage.input_tokens + usage.output_tokens
    else:
        tokens = None
    interval_s = int(response.answers.next_check_s.choice)
    return Answer(action.choice, interval_s, response.model, tokens, scores=action.probabilities)


# The version is pinned, because a stop threshold means nothing under an alias that moves.
JEV = Provider("/v1/systemone", _request, _answer, "https://api.typesafe.ai", "jev-1.13.0", "TYPESAFE_API_KEY")
