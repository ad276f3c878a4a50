"""Names what went wrong with a call, and how long it should keep the next one away."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from pydantic import BaseModel, Field, ValidationError

from runtend.monitor.judges.reasoning import Need, need_in
from runtend.protocol.events import Seconds
from runtend.protocol.judging import MAX_RETRY_AFTER_S, Outage

LASTING_PAUSE_S = 300
SEARCHED_BYTES = 4000

_OVERSIZE = re.compile(r"(?i)max_tokens_exceeded|context[ _](?:length|size|window)|too (?:long|large|many tokens)")
_MODERATED = re.compile(
    r"(?i)(?:input|prompt) was flagged|flagged_input|content_filter|content_policy_violation|prompt injection"
)
_OUT_OF_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(?:spend|usage)_limit_exceeded|balance is too low"
)
_LASTING = {
    401: "the key was rejected; check judge.api_key or judge.api_key_env",
    402: "the account's balance is empty; top it up",
    403: "the key lacks permission for this model",
    404: "the address or model was not found; check judge.base_url and judge.model",
}


@dataclass
class JudgeError(Exception):
    """A call has failed. `cause` is our own text, since a server's could repeat a key, or the log that was sent."""

    cause: str
    outage: Outage = "passing"
    retry_after_s: Seconds | None = None
    shared: bool = False  # Every watch would fail alike, so all should wait.
    oversize: bool = False
    billed: bool = False  # The provider may have done the work.
    need: Need | None = None  # This is what a reasoning model lacked in the request.


class _Error(BaseModel):
    code: int = Field(ge=400, le=599)


class _ErrorBody(BaseModel):
    error: _Error


def real_status(status: int, body: bytes) -> int:
    """OpenRouter sends 200 once a model has started, and then puts a failure's status in the body."""
    if status != 200:
        return status
    try:
        return _ErrorBody.model_validate_json(body).error.code
    except ValidationError:
        return status


def refusal(status: int, headers: Mapping[str, str], body: bytes) -> JudgeError:
    """Return the error for an answer whose status is not a success."""
    text = body[:SEARCHED_BYTES].decode(errors="replace")
    # This comes first, because such a refusal quotes the job's output, which can hold any of the words below.
    if status in (400, 403) and _MODERATED.search(text):
        return JudgeError(f"the provider's moderation blocked this job's output (HTTP {status})")
    if status == 413 or (status in (400, 422) and _OVERSIZE.search(text)):
        return JudgeError(f"the request is too large for the model (HTTP {status})", oversize=True)
    is_html = "html" in headers.get("content-type", "") or text.lstrip().startswith("<")
    if status == 403 and is_html:
        return JudgeError("a firewall in front of the provider blocked this job's output (HTTP 403, HTML)")
    if status in _LASTING:
        return JudgeError(f"{_LASTING[status]} (HTTP {status})", "lasting", LASTING_PAUSE_S, shared=True)
    if status in (400, 429) and _OUT_OF_QUOTA.search(text):
        cause = f"the account's credit or spending limit is used up; top it up or raise it (HTTP {status})"
        return JudgeError(cause, "lasting", LASTING_PAUSE_S, shared=True)
    if status in (408, 429) or status >= 500:
        if status == 429:
            cause = "the provider's rate limit was hit"
        else:
            cause = "the provider is failing or overloaded"
        wait_s = _retry_after(headers)
        return JudgeError(f"{cause} (HTTP {status})", retry_after_s=wait_s, shared=bool(wait_s))
    cause = f"the request was rejected; check judge.model and judge.base_url (HTTP {status})"
    return JudgeError(cause, "lasting", LASTING_PAUSE_S, need=need_in(text))


def declined() -> JudgeError:
    """Return the error for a model that would not answer. The cause is one job's output, so no other watch waits."""
    return JudgeError("the model's safety filter declined to read this output", billed=True)


def _retry_after(headers: Mapping[str, str]) -> Seconds | None:
    seconds = _asked_wait_s(headers)
    if seconds > 0:
        return min(seconds, MAX_RETRY_AFTER_S)
    return None


def _asked_wait_s(headers: Mapping[str, str]) -> Seconds:
    """Return the wait that a server asks for, in milliseconds, in seconds or by a date, or else 0."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError, OverflowError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0
