"""For how long a call of Claude Code's can have been running. The rest of its time went at a permission prompt.

No version writes a row for the prompt. Each leaves other traces, and the best one that a call has decides.
"""

import re
from dataclasses import dataclass
from typing import Any

from runtend.hosts.transcripts.reader import Row
from runtend.hosts.transcripts.timeline import TimedCall
from runtend.protocol.events import Seconds, Timestamp
from runtend.text.commands import is_instant

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
INSTANT_TOOLS = ("Read", *EDITING_TOOLS)
FIRST_PROGRESS_S = 3  # A version that writes a command's progress does so by then.
_REFUSAL = "The user doesn't want to"
_ESCAPED = "User rejected tool use"  # The person pressed Escape, at a prompt or while the call ran.
_TIMED_OUT = re.compile(r"(?m)\A(?:Exit code \d+\n)?Command timed out after (?:(\d+)m ?)?(?:(\d+)(?:\.\d+)?s)?$")
_MODES_THAT_DECIDE_FOR_THE_PERSON = ("bypassPermissions", "dontAsk", "auto")


@dataclass
class Traces:
    """What other rows than its result say of a call."""

    started: Timestamp | None = None
    finished: Timestamp | None = None  # Its hooks may take any time after this.


@dataclass(frozen=True)
class EndedCall:
    call: TimedCall
    traces: Traces
    recorded_s: Seconds | None = None  # What its result says of its own time.
    version: str = ""  # It is empty for a subagent's call in its parent's transcript, which has no progress.
    refused: bool = False

    def ran_at_most_s(self, versions_with_progress: set[str]) -> Seconds | None:
        """Return None if it may have been running for all of its time, as any slow command is."""
        ended = self.call.ended or self.call.began
        if self.traces.started:
            return ended - self.traces.started
        own_s = self._own_time_s(versions_with_progress)
        if own_s is None:
            return None
        return own_s + ended - (self.traces.finished or ended)

    def _own_time_s(self, versions_with_progress: set[str]) -> Seconds | None:
        if self.recorded_s is not None:
            return self.recorded_s
        if self.refused or self.call.tool in INSTANT_TOOLS:
            return 0
        if self.call.tool == "Bash":
            return self._commands_time_s(versions_with_progress)
        return None

    def _commands_time_s(self, versions_with_progress: set[str]) -> Seconds | None:
        match self.call.given:
            case {"run_in_background": True}:
                return 0
            case {"command": str(command)} if is_instant(command):
                return 0
            case _ if self.version in versions_with_progress:
                return FIRST_PROGRESS_S
            case {"timeout": int(milliseconds)}:  # The default limit is a setting, so only a given one is known.
                return milliseconds / 1000
        return None


def recorded_s(details: dict[str, Any], output: str) -> Seconds | None:
    match details:
        case {"durationMs": int(milliseconds) | float(milliseconds)} | {"timedOutAfterMs": int(milliseconds)}:
            return milliseconds / 1000
        case {"durationSeconds": int(seconds) | float(seconds)}:
            return seconds

    timed_out = _TIMED_OUT.match(output)
    if not timed_out:
        return None
    minutes, rest_s = timed_out.groups("0")
    return 60 * int(minutes) + int(rest_s)


def was_refused(row: Row, output: str) -> bool:
    """Return whether the person turned the call down before it ran."""
    if not output.startswith(_REFUSAL):
        return False
    return bool(row.get("toolDenialBeforeRun")) or row.get("toolUseResult") != _ESCAPED


def may_have_asked(ended: EndedCall, row: Row, mode: object) -> bool:
    """Return whether the person may have been asked to allow the call. `row` holds its result."""
    if ended.refused:
        return True
    match row.get("permissionDecision"):
        case {"source": "config" | "hook"} | {"reasonType": "rule"}:
            return False
        case {"source": "user_temporary"}:
            return True

    # The mode is written only now and then, and the person may have left it since. But a formatter's hook is likelier.
    if mode == "acceptEdits" and ended.call.tool in EDITING_TOOLS:
        return ended.traces.finished is not None
    return mode not in _MODES_THAT_DECIDE_FOR_THE_PERSON
