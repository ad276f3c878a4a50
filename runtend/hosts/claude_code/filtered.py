"""The hooks that tell of a filtered command's end before the model is asked again, and what they say."""

import time
from typing import Any

from runtend.hosts.installing.plugin import HOOK_TIMEOUT_S, hooks
from runtend.hosts.sidecar.hook import AFTER_TOOL, Hook
from runtend.hosts.tap.filters import WRAPPED
from runtend.link.bridge.protocol import CallEnded

AFTER_FAILURE = "PostToolUseFailure"
FILTERED_TIMEOUT_S = 3  # The sidecar answers sooner, and one that hangs must not hold up every `grep` for long.
_FIELDS = {"agent": "agent_id", "tool": "tool_name", "input": "tool_input", "ms": "duration_ms"}


def ending_hooks(server: str) -> dict[str, Any]:
    """Return the hooks by event. A call that succeeds meets one only if it uses a filter."""
    failed = hooks(server, {AFTER_FAILURE: ""}, HOOK_TIMEOUT_S, **_FIELDS, output="error")
    succeeded = hooks(server, {AFTER_TOOL: "Bash"}, FILTERED_TIMEOUT_S, **_FIELDS, response="tool_response")
    (group,) = succeeded["hooks"][AFTER_TOOL]
    (handler,) = group["hooks"]
    group["hooks"] = [handler | {"if": f"Bash({name}:*)"} for name in WRAPPED]
    return {**failed["hooks"], AFTER_TOOL: [group]}


def ended_call(hook: Hook) -> CallEnded | None:
    if hook.event not in (AFTER_TOOL, AFTER_FAILURE) or hook.given.get("tool") != "Bash":
        return None
    command = hook.value_of("input").get("command")
    response = hook.value_of("response")
    if not command or response.get("backgroundTaskId") or response.get("interrupted"):
        return None

    shown = hook.given.get("output") or f"{response.get('stdout', '')}\n{response.get('stderr', '')}"
    started_at = 0.0
    if hook.given.get("ms"):
        started_at = time.time() - float(hook.given["ms"]) / 1000
    return CallEnded(session=hook.caller, command=command, shown=shown, started_at=started_at)
