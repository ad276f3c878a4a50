"""What the chat providers share."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from runtend.core.judging import INTERVAL_GUIDE, INTERVALS_S, Action, Answer, Question

MAX_TOKENS = 300


class Reply(BaseModel):
    action: Annotated[Action, BeforeValidator(lambda value: str(value).lower())]
    next_check_s: Annotated[
        Literal[10, 30, 60, 120, 300, 600], BeforeValidator(lambda v: int(v) if str(v).isdecimal() else v)
    ]
    reason: str = ""


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = Field(default=0, ge=0)
    completion_tokens: int = Field(default=0, ge=0)


class _Completion(BaseModel):
    model: str = ""
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def request(model: str, question: Question, evidence: str) -> dict[str, Any]:
    system = [
        question.instructions,
        "Actions:",
        *(f"- {action}: {meaning}" for action, meaning in question.actions.items()),
        f"{INTERVAL_GUIDE} One of {', '.join(map(str, INTERVALS_S))}.",
        'Answer in json alone: {"reason": "one short sentence", "action": "unsure", "next_check_s": 60}',
    ]
    return {
        "model": model,
        "max_tokens": MAX_TOKENS,
        "temperature": 0,
        "stream": False,
        "messages": [{"role": "system", "content": "\n".join(system)}, {"role": "user", "content": evidence}],
    }


def answer(body: bytes) -> Answer:
    completion = _Completion.model_validate_json(body)
    choice, usage = completion.choices[0], completion.usage
    if choice.finish_reason != "stop":
        raise ValueError(f"it was cut short, with finish_reason {choice.finish_reason}")
    if not (content := (choice.message.content or "").strip()):
        raise ValueError("it is empty")
    reply = Reply.model_validate_json(content)
    tokens = usage.prompt_tokens + usage.completion_tokens if usage else None
    return Answer(reply.action, reply.next_check_s, completion.model, tokens, reply.reason)
