"""The providers that speak OpenAI's chat format: DeepSeek, and any other server."""

from typing import Any

from pydantic import BaseModel, Field

from runtend.monitor.judges.failures import declined
from runtend.monitor.judges.providers.provider import ChatFormat, ChatPrompt, Completion, Provider
from runtend.monitor.judges.reasoning import StillThinkingError
from runtend.protocol.judging import INTERVALS_S, Answer, Question, Reply, system_prompt, unwrapped

MAX_TOKENS = 300


class _ChatMessage(BaseModel):
    content: str | None = None
    refusal: str | None = None
    # Servers differ in where they put a model's thoughts.
    reasoning: object = None
    reasoning_content: object = None


class _Choice(BaseModel):
    message: _ChatMessage
    finish_reason: str | None = None


class _ChatUsage(BaseModel):
    prompt_tokens: int = Field(default=0, ge=0)
    completion_tokens: int = Field(default=0, ge=0)


class _ChatResponse(BaseModel):
    model: str = ""
    choices: list[_Choice] = Field(min_length=1)
    usage: _ChatUsage | None = None


def chat_provider(path: str, chat: ChatFormat, *, base_url: str, model: str, key_variable: str | None) -> Provider:
    """Return a provider that puts a question to a chat model, and reads a verdict from its JSON."""

    def request(model: str, question: Question, evidence: str) -> dict[str, Any]:
        return chat.write(ChatPrompt(model, system_prompt(question), evidence, _schema(question), MAX_TOKENS))

    def answer(body: bytes) -> Answer:
        completion = chat.read(body)
        reply = Reply.model_validate_json(completion.text)
        return Answer(reply.action, reply.next_check_s, completion.model, completion.tokens, reply.reason)

    return Provider(path, request, answer, base_url, model, key_variable, chat)


def _schema(question: Question) -> dict[str, Any]:
    # Strict servers refuse bounds such as `maxLength`, so the reason is shortened when it arrives.
    properties = {
        "reason": {"type": "string"},  # It comes first, so that a small model looks before it picks.
        "action": {"type": "string", "enum": list(question.actions)},
        "next_check_s": {"type": "integer", "enum": list(INTERVALS_S)},
    }
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _write(prompt: ChatPrompt) -> dict[str, Any]:
    return {
        "model": prompt.model,
        "max_tokens": prompt.max_tokens,
        "temperature": 0,
        "stream": False,
        "messages": [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.text}],
    }


def _write_for_deepseek(prompt: ChatPrompt) -> dict[str, Any]:
    # Thinking is on by default, and would not fit in the deadline.
    return _write(prompt) | {"thinking": {"type": "disabled"}, "response_format": {"type": "json_object"}}


def _write_for_openai(prompt: ChatPrompt) -> dict[str, Any]:
    schema = {"name": "answer", "strict": True, "schema": prompt.schema}
    return _write(prompt) | {"response_format": {"type": "json_schema", "json_schema": schema}}


def _read(body: bytes) -> Completion:
    response = _ChatResponse.model_validate_json(body)
    choice = response.choices[0]
    message = choice.message
    if message.refusal or choice.finish_reason == "content_filter":
        raise declined()

    text = (message.content or "").strip()
    was_thinking = not text or text.startswith("<think>") or message.reasoning or message.reasoning_content
    if choice.finish_reason == "length" and was_thinking:
        raise StillThinkingError("it was cut short while the model was thinking")
    if choice.finish_reason != "stop":
        raise ValueError(f"it was cut short, with finish_reason {choice.finish_reason}")
    if not text:
        raise ValueError("it is empty")

    tokens = None
    if response.usage:
        tokens = response.usage.prompt_tokens + response.usage.completion_tokens
    return Completion(unwrapped(text), response.model, tokens)


DEEPSEEK = chat_provider(
    "/chat/completions",
    ChatFormat(_write_for_deepseek, _read),
    base_url="https://api.deepseek.com",
    model="deepseek-flash",
    key_variable="DEEPSEEK_API_KEY",
)
OPENAI = chat_provider(
    "/chat/completions",
    ChatFormat(_write_for_openai, _read),
    base_url="",
    model="default",
    key_variable=None,  # OPENAI_API_KEY is never sent unasked, since the server may be anyone's.
)
