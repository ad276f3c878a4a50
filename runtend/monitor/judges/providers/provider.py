"""What defines a provider."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from runtend.protocol.judging import Answer, Question


class ChatPrompt(NamedTuple):
    """What a chat model is asked."""

    model: str
    instructions: str
    text: str
    schema: dict[str, Any]  # The answer must be JSON of this schema.
    max_tokens: int


class Completion(NamedTuple):
    """What a chat model answered."""

    text: str
    model: str
    tokens: int | None


@dataclass(frozen=True)
class ChatFormat:
    """How to write a prompt for a chat model, and how to read the body of its answer."""

    write: Callable[[ChatPrompt], dict[str, Any]]
    read: Callable[[bytes], Completion]


def bearer_headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


@dataclass(frozen=True)
class Provider:
    path: str
    request: Callable[[str, Question, str], dict[str, Any]]  # It takes the model's name, the question and the evidence.
    answer: Callable[[bytes], Answer]  # It raises `JudgeError` for a refusal, and `ValueError` for another bad answer.
    base_url: str = ""
    model: str = ""
    key_variable: str | None = None  # If it needs a key, that is usually in this environment variable.
    chat: ChatFormat | None = None  # A provider that has this can also write summaries.
    headers: Callable[[str], dict[str, str]] = bearer_headers
