"""The providers that speak OpenAI's chat format: DeepSeek, and any other server."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field

from runtend.monitor.judges.failures import declined
from runtend.monitor.judges.provider import Compose, Content, Provider
from runtend.monitor.judges.reasoning import StillThinkingError
from runtend.protocol.judging import INTERVALS_S, Answer, Question, Reply, system_prompt, unwrapped

MAX_TOKENS = 300

JsonOptions = Callable[[dict[str, Any]], dict[str, Any]]  # How a provider is asked for JSON of a schema.


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    # Servers differ in where they put a model's thoughts.
    reasoning: object = None
    reasoning_content: object = None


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


def _provider(json_options: JsonOptions, base_url: str, model: str, key_variable: str | None) -> Provider:
    def compose(model: str, system: str, text: str, schema: dict[str, Any], max_tokens: int) -> dict[str, Any]:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        return {
            "model": model,
            "max_tokens": max_tokens,
            "temperature": 0,
            "stream": False,
            "messages": messages,
        } | json_options(schema)

    return chat_provider("/chat/completions", compose, content, base_url, model, key_variable)


def chat_provider(
    path: str, compose: Compose, content: Content, base_url: str, model: str, key_variable: str | None
) -> Provider:
    def request(model: str, question: Question, evidence: str) -> dict[str, Any]:
        return compose(model, system_prompt(question), evidence, _schema(question), MAX_TOKENS)

    def answer(body: bytes) -> Answer:
        text, model, tokens = content(body)
        reply = Reply.model_validate_json(text)
        return Answer(reply.action, reply.next_check_s, model, tokens, reply.reason)

    return Provider(path, request, answer, base_url, model, key_variable, compose, content)


def content(body: bytes) -> tuple[str, str, int | None]:
    """The JSON text, the model's name and the tokens used."""
    completion = _Completion.model_validate_json(body)
    choice = completion.choices[0]
    usage = completion.usage
    message = choice.message
    if message.refusal or choice.finish_reason == "content_filter":
        raise declined()
    text = (message.content or "").strip()
    thought = not text or text.startswith("<think>") or message.reasoning or message.reasoning_content
    if choice.finish_reason == "length" and thought:
        raise StillThinkingError("it was cut short while the model was thinking")
    if choice.finish_reason != "stop":
        raise ValueError(f"it was cut short, with finish_reason {choice.finish_reason}")
    if not text:
        raise ValueError("it is empty")
    return unwrapped(text), completion.model, usage.prompt_tokens + usage.completion_tokens if usage else None


def _schema(question: Question) -> dict[str, Any]:
    # Strict servers refuse bounds such as `maxLength`, so the reason is shortened when it arrives.
    properties = {
        "reason": {"type": "string"},  # First, so that a small model looks before it picks.
        "action": {"type": "string", "enum": list(question.actions)},
        "next_check_s": {"type": "integer", "enum": list(INTERVALS_S)},
    }
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _deepseek_options(_: dict[str, Any]) -> dict[str, Any]:
    # Thinking is on by default, and would not fit in the deadline.
    return {"thinking": {"type": "disabled"}, "response_format": {"type": "json_object"}}


def _openai_options(schema: dict[str, Any]) -> dict[str, Any]:
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
    }


DEEPSEEK = _provider(_deepseek_options, "https://api.deepseek.com", "deepseek-flash", "DEEPSEEK_API_KEY")
# OPENAI_API_KEY is never sent unasked: the server may be anyone's.
OPENAI = _provider(_openai_options, base_url="", model="default", key_variable=None)
