"""Anthropic's Messages API."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from runtend.monitor.judges.failures import declined
from runtend.monitor.judges.providers.chat import chat_provider
from runtend.monitor.judges.providers.provider import ChatFormat, ChatPrompt, Completion
from runtend.monitor.judges.reasoning import StillThinkingError
from runtend.protocol.judging import unwrapped


class _Block(BaseModel):
    type: str
    text: str = ""


class _AnthropicUsage(BaseModel):
    input_tokens: int = Field(default=0, ge=0)
    output_tokens: int = Field(default=0, ge=0)


class _AnthropicMessage(BaseModel):
    model: str = ""
    content: list[_Block]
    stop_reason: str | None = None
    usage: _AnthropicUsage | None = None


def _write(prompt: ChatPrompt) -> dict[str, Any]:
    return {
        "model": prompt.model,
        "max_tokens": prompt.max_tokens,
        "thinking": {"type": "disabled"},  # It is on by default, and would use up the tokens and the time.
        "system": prompt.instructions,
        "messages": [{"role": "user", "content": prompt.text}],
        "output_config": {"format": {"type": "json_schema", "schema": prompt.schema}},
    }


def _read(body: bytes) -> Completion:
    message = _AnthropicMessage.model_validate_json(body)
    if message.stop_reason == "refusal":
        raise declined()
    if message.stop_reason == "max_tokens" and any("thinking" in block.type for block in message.content):
        raise StillThinkingError("it was cut short while the model was thinking")
    if message.stop_reason != "end_turn":
        raise ValueError(f"it was cut short, with stop_reason {message.stop_reason}")

    text = "".join(block.text for block in message.content).strip()
    tokens = None
    if message.usage:
        tokens = message.usage.input_tokens + message.usage.output_tokens
    return Completion(unwrapped(text), message.model, tokens)


def _headers(key: str) -> dict[str, str]:
    return {"x-api-key": key, "anthropic-version": "2023-06-01"}


ANTHROPIC = replace(
    chat_provider(
        "/v1/messages",
        ChatFormat(_write, _read),
        base_url="https://api.anthropic.com",
        model="claude-haiku-5-5",
        key_variable="ANTHROPIC_API_KEY",
    ),
    headers=_headers,
)
