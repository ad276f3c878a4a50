"""A provider with its settings: one question, one answer."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from runtend import __version__
from runtend.monitor.judges.deadline import post
from runtend.monitor.judges.failures import LASTING_PAUSE_S, JudgeError
from runtend.monitor.judges.providers.chat import MAX_TOKENS
from runtend.monitor.judges.providers.provider import ChatPrompt, Provider
from runtend.monitor.judges.reasoning import THINKING_TOKENS, Need, StillThinkingError, fitted
from runtend.protocol.events import Seconds
from runtend.protocol.judging import Answer, Question
from runtend.protocol.settings import JudgeSettings
from runtend.text.display import brief

WRITING_TOKENS = 700
BYTES_PER_TOKEN = 2  # This is low on purpose, so that an estimate of tokens is high.
SHOWN_CHARS = 300
NAMED_PLACE_DEPTH = 3
SHORTEST_REAL_KEY = 6  # A shorter one is a placeholder for a local server, and to mask it would spoil ordinary words.

Form = TypeVar("Form", bound=BaseModel)

_needs_by_fingerprint: dict[str, frozenset[Need]] = {}  # A judge lasts one check, so the process remembers.


class Judge:
    def __init__(self, provider: Provider, settings: JudgeSettings) -> None:
        self.name = settings.provider
        self.model = settings.model or provider.model
        self.timeout_s = settings.timeout_s
        self.evidence_chars = settings.evidence_chars
        self.chats = provider.chat is not None
        self._provider = provider
        self._url = _endpoint(settings.base_url or provider.base_url, provider.path)
        self._key_variable = settings.api_key_env or provider.key_variable
        if settings.api_key:
            key = settings.api_key.get_secret_value()
        else:
            key = os.environ.get(self._key_variable or "", "")
        self._key = key.strip()
        self._needs = _needs_by_fingerprint.get(self.fingerprint, frozenset())

    @property
    def fingerprint(self) -> str:
        """A name for this address, model and key. A corrected setting changes it, and so ends a pause at once."""
        return hashlib.sha256(f"{self._url} {self.model} {self._key}".encode()).hexdigest()[:8]

    @property
    def thinking_tokens(self) -> int:
        if self._needs:
            return THINKING_TOKENS
        return 0

    def adapt(self, error: JudgeError) -> bool:
        """Give later requests what this one lacked. Return False if to send it again would change nothing."""
        if not self.chats or not error.need or error.need in self._needs:
            return False
        self._needs |= {"thinking", error.need}
        _needs_by_fingerprint[self.fingerprint] = self._needs
        return True

    def most_tokens(self, question: Question, evidence: str) -> int:
        """Return a generous estimate, to hold against a budget until the real count is known."""
        request = self._provider.request(self.model, question, evidence)
        return _estimate(json.dumps(request, ensure_ascii=False)) + MAX_TOKENS + self.thinking_tokens

    def most_tokens_to_write(self, instructions: str, text: str) -> int:
        return _estimate(instructions + text) + WRITING_TOKENS + self.thinking_tokens

    def ask(self, question: Question, evidence: str, timeout_s: Seconds) -> Answer:
        """Return the model's answer to a question, or raise `JudgeError`."""
        body = self._post(self._provider.request(self.model, question, evidence), timeout_s)
        with self._reading():
            answer = self._provider.answer(body)
        return replace(answer, reason=self._clean(answer.reason), model=self._clean(answer.model))

    def write(self, instructions: str, text: str, form: type[Form], timeout_s: Seconds) -> tuple[Form, int | None]:
        """Have a chat model fill in a form. Return the form and the tokens used, or raise `JudgeError`."""
        chat = self._provider.chat
        assert chat
        prompt = ChatPrompt(self.model, instructions, text, form.model_json_schema(), WRITING_TOKENS)
        body = self._post(chat.write(prompt), timeout_s)
        with self._reading():
            completion = chat.read(body)
            return form.model_validate_json(self._without_key(completion.text)), completion.tokens

    def _post(self, request: dict[str, Any], timeout_s: Seconds) -> bytes:
        return post(self._url, self._headers(), fitted(request, self._needs), timeout_s)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turn an error in reading an answer into a `JudgeError`."""
        try:
            yield
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"][:NAMED_PLACE_DEPTH])) or "the body"
            cause = f"the answer is not valid ({where}: {problem['type']})"
            raise JudgeError(self._clean(cause), billed=True) from None
        except ValueError as error:
            need: Need | None = None
            if isinstance(error, StillThinkingError):
                need = "thinking"
            raise JudgeError(self._clean(f"the answer is not valid: {error}"), billed=True, need=need) from None

    def _headers(self) -> dict[str, str]:
        if self._key_variable and not self._key:
            cause = f"no key; set judge.api_key, or {self._key_variable} where the monitor starts"
            raise JudgeError(cause, "lasting", LASTING_PAUSE_S)
        if not (self._key.isascii() and self._key.isprintable()):
            raise JudgeError("the key has characters that no key has", "lasting", LASTING_PAUSE_S)
        headers = {"User-Agent": f"runtend/{__version__}"}
        if self._key:
            headers |= self._provider.headers(self._key)
            if "api-version=" in self._url:
                headers["api-key"] = self._key  # Azure's versioned API looks for it there.
        return headers

    def _clean(self, text: str) -> str:
        return brief(self._without_key(text), SHOWN_CHARS)

    def _without_key(self, text: str) -> str:
        if len(self._key) >= SHORTEST_REAL_KEY:
            return text.replace(self._key, "[redacted]")
        return text


def _estimate(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN


def _endpoint(base_url: str, path: str) -> str:
    """Join an address and a path, before any query. The address may end in the path, as Azure's portal shows it."""
    base, separator, query = base_url.partition("?")
    base = base.rstrip("/").removesuffix(path)
    if path.startswith("/v1/"):
        base = base.removesuffix("/v1")
    return base + path + separator + query
