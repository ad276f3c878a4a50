"""Fits a chat request to a reasoning model.

A model's name does not tell whether it reasons, and no one request suits every server. So the first request is
the plain one, and the answer to it shows what to change.
"""

import re
from collections.abc import Set
from typing import Any, Literal

# `thinking` is room to think, at the model's own temperature. The last two are for Claude models that refuse
# `disabled`: one has another word for it, and the others can only be asked to think little.
Need = Literal["thinking", "max_completion_tokens", "between_tools", "always_thinks"]

THINKING_TOKENS = 4000
_UNSUPPORTED = re.compile(r"(?i)unsupported|not support|deprecated|only .{0,40}(?:allowed|supported)")


class StillThinkingError(ValueError):
    """The model's thoughts used up its tokens."""


def need_in(refusal: str) -> Need | None:
    """Return what the body of a refusal says that the request lacked, if it says."""
    if "between_tools" in refusal and "instead of" in refusal:
        return "between_tools"
    if not _UNSUPPORTED.search(refusal):
        return None
    if "thinking.type" in refusal:
        return "always_thinks"
    if "max_tokens" in refusal:
        return "max_completion_tokens"
    if "temperature" in refusal:
        return "thinking"
    return None


def fitted(request: dict[str, Any], needs: Set[Need]) -> dict[str, Any]:
    """Return the request, changed to meet these needs."""
    if not needs:
        return request
    changed = {name: value for name, value in request.items() if name not in ("max_tokens", "temperature")}
    if "max_completion_tokens" in needs:
        limit = "max_completion_tokens"
    else:
        limit = "max_tokens"
    changed[limit] = request["max_tokens"] + THINKING_TOKENS
    if "always_thinks" in needs:
        changed.pop("thinking", None)
        if "output_config" in request:  # Only Anthropic's format has it.
            changed["output_config"] = request["output_config"] | {"effort": "low"}
    elif "between_tools" in needs:
        changed["thinking"] = {"type": "between_tools"}
    return changed
