"""Decides which prompt the person is being shown.

Only Claude Code's status says whether a dialog is open, since its hooks also fire for requests that a rule, a mode or
another hook then decides. The hooks say what is asked, and the transcripts say which calls are past their prompts.
"""

import json
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from runtend.hosts.claude_code.asked import need_of
from runtend.hosts.claude_code.status_file import HostStatus
from runtend.hosts.sidecar.hook import Hook
from runtend.link.sessions.raw_events import RawNeeds
from runtend.protocol.events import Seconds, Timestamp

PERMISSION_REQUEST = "PermissionRequest"  # It fires for questions and plans too.
ELICITATION = "Elicitation"  # An MCP server asks something.

SETTLE_S: Seconds = 0.6  # The hook and the transcript may trail the status, and another hook may answer at once.
KEPT_REQUESTS = 64

OTHER_DIALOG = "dialog open"  # It may also be a menu that the person has opened, or an offer that holds up nothing.
# What each kind of dialog needs, where nothing says more. A `worker request` is left to its team's lead, who shows it.
DIALOGS = {
    "permission prompt": RawNeeds(needs="permission"),
    "input needed": RawNeeds(needs="answer"),
    "sandbox request": RawNeeds(needs="permission", asked="Network access for a sandboxed command"),
    "goal proposal": RawNeeds(needs="answer", asked="Approve a goal for the session"),
    OTHER_DIALOG: RawNeeds(needs="answer", asked="A dialog of Claude Code's own is open"),
}


@dataclass(frozen=True)
class ClaudePrompt:
    caller: str  # The session or subagent that asks. It is empty where that is not known.
    need: RawNeeds
    at: Timestamp = 0  # This tells a prompt from an earlier one with the same words.
    is_for_a_call: bool = True

    def is_about(self, other: "ClaudePrompt") -> bool:
        return (self.caller, self.need.asked) == (other.caller, other.need.asked)

    def may_be_shown_as(self, dialog: str) -> bool:
        if dialog == "input needed":
            return self.need.needs == "answer"
        return dialog == "permission prompt" and self.is_for_a_call


def prompt_in(hook: Hook, now: Timestamp) -> ClaudePrompt:
    """Return what a hook of `PERMISSION_REQUEST` or `ELICITATION` says may be asked."""
    if hook.event == ELICITATION:
        question = f"{hook.given.get('asker')}: {hook.given.get('message')}"
        need = RawNeeds(needs="answer", asked=question, places=[hook.cwd])
        return ClaudePrompt(hook.caller, need, now, is_for_a_call=False)

    given = json.loads(hook.given.get("input") or "{}")
    return ClaudePrompt(hook.caller, need_of(hook.given.get("tool", ""), given, hook.cwd), now)


class Prompts:
    def __init__(self) -> None:
        self._requests: deque[ClaudePrompt] = deque(maxlen=KEPT_REQUESTS)  # In the order of Claude Code's queue.

    def add(self, request: ClaudePrompt) -> None:
        self._keep([earlier for earlier in self._requests if not earlier.is_about(request)])
        self._requests.append(request)

    def forget_answered(self, status: HostStatus) -> None:
        if not status.waiting_for:
            self._keep([request for request in self._requests if request.at > status.since - SETTLE_S])

    def undecided(self, calls: Sequence[ClaudePrompt]) -> list[ClaudePrompt]:
        """Return the requests for any of these calls, which have neither begun to run nor returned."""
        return [request for request in self._requests if any(map(request.is_about, calls))]

    def shown(
        self, status: HostStatus, calls: Sequence[ClaudePrompt], now: Timestamp, *, turn_is_held: bool
    ) -> ClaudePrompt | None:
        """Return the prompt that is open. `calls` has what each call would ask that is not known to be running."""
        dialog = status.waiting_for
        if dialog not in DIALOGS or now - status.since < SETTLE_S:
            return None
        if dialog == OTHER_DIALOG and not turn_is_held:
            return None

        # A request matches no call if it is an MCP server's, or if another hook has rewritten the call.
        for request in [*self.undecided(calls), *reversed(self._requests)]:
            if request.may_be_shown_as(dialog):
                return request

        # The hook is missed while the sidecar is still starting.
        possible = [call for call in calls if call.may_be_shown_as(dialog)]
        if len(possible) == 1:
            return possible[0]
        return ClaudePrompt("", DIALOGS[dialog])

    def _keep(self, requests: list[ClaudePrompt]) -> None:
        self._requests = deque(requests, maxlen=KEPT_REQUESTS)
