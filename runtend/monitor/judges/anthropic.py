"""Anthropic's Messages API."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from runtend.monitor.judges.chat import chat_provider
from runtend.monitor.judges.failures import declined
from runtend.monitor.judges.reasoning import StillThinkingError
from runtend.protocol.judging import unwrapped


class _Block(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: int = Field(default=0, ge=0)
    output_tokens: int = Field(default=0, ge=0)


class _Message(BaseModel):
    model: str = ""
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


def _compose(model: str, system: str, text: str, schema: dict[str, Any], max_tokens: int) -> dict[str, Any]:
    return {
        "model": model,
        "max_tokens": max_tokens,
        "thinking": {"type": "disabled"},  # It is on by default, and would use up the tokens and the time.
        "system": system,
        "messages": [{"role": "user", "content": text}],
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
    }


def _content(body: bytes) -> tuple[str, str, int | None]:
    message = _Message.model_validate_json(body)
    if message.stop_reason == "refusal":
        raise declined()
    if message.stop_reason == "max_tokens" and any("thinking" in block.type for block in message.content):
        raise StillThinkingError("it was cut short while the model was thinking")
    if message.stop_reason != "end_turn":
        raise ValueError(f"it was cut short, with stop_reason {message.stop_reason}")
    text = "".join(block.text for block in message.content).strip()
    usage = message.usage
    return unwrapped(text), message.model, usage.input_tokens + usage.output_tokens if usage else None


ANTHROPIC = replace(
    chat_provider(
        "/v1/messages", _compose, _content, "https://api.anthropic.com", "claude-haiku-5-5", "ANTHROPIC_API_KEY"
    ),
    headers=lambda key: {"x-api-key": key, "anthropic-version": "2023-06-01"},
)
