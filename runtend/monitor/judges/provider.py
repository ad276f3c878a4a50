"""What defines a provider."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from runtend.protocol.judging import Answer, Question

# A request from the model's name, instructions, a text, a schema and a token limit.
Compose = Callable[[str, str, str, dict[str, Any], int], dict[str, Any]]
Content = Callable[[bytes], tuple[str, str, int | None]]  # An answer's JSON text, the model's name and the tokens used.


@dataclass(frozen=True)
class Provider:
    path: str
    request: Callable[[str, Question, str], dict[str, Any]]  # From the model's name, the question and the evidence.
    answer: Callable[[bytes], Answer]  # Raises `JudgeError` for a refusal, and `ValueError` for any other bad answer.
    base_url: str = ""
    model: str = ""
    key_variable: str | None = None  # Where its key usually is, if it needs one.
    # For one that can write:
    compose: Compose | None = None
    content: Content | None = None
    headers: Callable[[str], dict[str, str]] = lambda key: {"Authorization": f"Bearer {key}"}
