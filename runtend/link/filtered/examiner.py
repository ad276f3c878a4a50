"""Looks behind the filters of one session's calls, as each call ends and before its model is asked again."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from runtend.detect.hidden_failure import FailedCheck
from runtend.link.bridge.context import Context
from runtend.link.bridge.protocol import CallEnded
from runtend.link.filtered.reading import keep_copies, results_of
from runtend.link.filtered.reminders import Reminders
from runtend.link.filtered.slot import Slot
from runtend.link.kept.keeper import Keeper
from runtend.link.sessions.raw_events import RawToolResult
from runtend.protocol.events import Timestamp
from runtend.text.commands.checks import is_check
from runtend.text.shell import simple_commands

MAX_COMMAND_CHARS = 2000
KEPT_VERDICTS = 16
RESULT_WITHIN_S = 30


@dataclass(frozen=True)
class _Verdict:
    command: str
    passed: bool
    at: Timestamp


class Examiner:
    def __init__(self, sessions: Sequence[str], context: Context, reminders: Reminders) -> None:
        """Only `sessions` may read what is kept."""
        self._sessions = sessions
        self._context = context
        self._reminders = reminders
        self._verdicts: deque[_Verdict] = deque(maxlen=KEPT_VERDICTS)
        self._lock = threading.Lock()

    def examine(self, call: CallEnded, slot: Slot) -> None:
        """Keep the slot's output, and remind the agent if need be."""
        ticket = slot.ticket
        if not slot.copies or not ticket:
            return
        redactor = self._context.redactor
        results = results_of(call, slot.copies, redactor)
        if not results and not any(map(is_check, simple_commands(call.command))):
            return  # It was a script that runs no tests.

        failures = [result for result in results if not result.passed]
        then_passed = bool(failures) and results[-1].passed
        if results and not then_passed:
            with self._lock:
                self._verdicts.append(_Verdict(call.command, not failures, time.time()))

        name = f"f-{secrets.token_hex(4)}"
        keeper = Keeper(self._context.home, self._context.live_settings, redactor)
        kept = None
        if keeper.is_keeping:
            kept = name
            keep_copies(slot.copies, keeper)
        # It is dated now, to be the session's latest. The command's watch may have begun too late to see anything.
        keeper.begin(name, command=call.command, sessions=self._sessions, at=time.time(), folder=ticket.folder)
        keeper.close()

        if failures:
            command = redactor.label(call.command, MAX_COMMAND_CHARS)
            check = FailedCheck(command, failures[0].cause, call.shown, ticket.began_at, slot.changed_at, then_passed)
            self._reminders.consider(check, f"{name}.1", kept)
        keeper.wait(at_most_s=1)  # The model's next call may be `job_log`.

    def with_verdict(self, result: RawToolResult) -> RawToolResult:
        """Return the result with what was found behind its filter, if anything was."""
        with self._lock:
            for verdict in self._verdicts:
                if time.time() - verdict.at < RESULT_WITHIN_S and _is_result_of(verdict.command, result):
                    self._verdicts.remove(verdict)
                    return result.model_copy(update={"passed_behind_filter": verdict.passed})
        return result


def _is_result_of(command: str, result: RawToolResult) -> bool:
    if not isinstance(result.input, dict):
        return False
    if result.command:
        return result.command == command
    return result.exit_code is not None  # A poll has seen the command end.
