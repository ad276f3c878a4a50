"""Decides whether an agent must be told that a test or a build has failed behind a filter.

Example: `pytest | tail -5` exits with 0, and its last five lines are all about cleaning up.

A pipeline does not give the check's own exit status, so only the runner's own verdict counts as a failure.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum

from runtend.detect.rule_settings import NamedRule, RuleSettings
from runtend.protocol.events import Timestamp
from runtend.protocol.messages import Receipt, Reminding, render
from runtend.text.commands.checks import may_be_a_check
from runtend.text.display import brief
from runtend.text.normalising.volatile import steady
from runtend.text.output.cause import Cause, read_all
from runtend.text.output.errors import names_a_cause
from runtend.text.output.verdicts import verdict_of
from runtend.text.shell import simple_commands

SLOW_S = 10  # A quicker check costs less to run again than a reminder does to read.
QUOTED_LINES = 6
COMMAND_CHARS = 100
COMPARED_CHARS = 60  # A cause's lines may have been shortened.

# These are no verdicts, but an agent that reads one knows. `failed to remove` may be said by any run's clean-up.
_SIGN_OF_FAILURE = re.compile(
    r"(?i)(?<!\b0 )\bfail(?:s|ed|ing|ures?)?\b(?! to |[:=]? *0\b)"  # `ERROR task failed`
    r"|\b[1-9]\d* (?:issues?|problems?|errors?)\b"  # `6 issues:`
    r"|\bexit(?:ed)?(?: with)? (?:status|code):? [1-9]"  # `error: script "test" exited with code 1`
)
_MAKE_FAILED = re.compile(r"(?m)^g?make: \*\*\* ")  # A make that another has started gives its depth: `make[1]:`.


class HiddenFailure(NamedRule[RuleSettings]):
    NAME = "hidden_failure"
    FINDS = "a test or build that has failed behind a filter"
    DEFAULTS = RuleSettings()


class Hidden(Enum):
    """What a filter has kept from the agent. Each value completes `it failed, and …`."""

    FAILURE = "the filter's output does not show that"
    SAME_FAILURE = "the filter's output does not show that. The cause is the same as before"
    CAUSE = "the filter cut off the cause"


@dataclass(frozen=True)
class FailedCheck:
    command: str
    cause: Cause
    shown: str  # What the model got as the call's result.
    began_at: Timestamp
    ended_at: Timestamp
    then_passed: bool = False  # A later check of the command did, as when a test is shown to fail without its fix.

    @property
    def mark(self) -> str:
        """It is equal for runs that fail in the same way."""
        return steady("\n".join([self.cause.error, *self.cause.tests]), failed=True)


def make_went_on(command: str, output: str) -> bool:
    """Return whether all the command's checks ran under a make that succeeded, as it does after `|| true`."""
    programs = {part.program for part in simple_commands(command) if may_be_a_check(part)}
    return programs in ({"make"}, {"gmake"}) and not _MAKE_FAILED.search(output)


def what_is_hidden(check: FailedCheck, known: Collection[str]) -> Hidden | None:
    """`known` has the marks of the failures whose causes the agent has read."""
    if not _shows_failure(check):
        if check.mark and check.mark in known:  # Silence would now pass for success.
            return Hidden.SAME_FAILURE
        return Hidden.FAILURE
    was_slow = check.ended_at - check.began_at > SLOW_S
    if was_slow and not check.then_passed and not shows_cause(check) and check.mark not in known:
        return Hidden.CAUSE
    return None


def shows_cause(check: FailedCheck) -> bool:
    """Return whether the result holds as much of a cause as a reminder could. Any error will do, not only the first."""
    cause = check.cause
    if not cause.error:
        return all(test in check.shown for test in cause.tests[:1])
    return _shows_the_error(check) or any(map(names_a_cause, check.shown.splitlines()))


def _shows_failure(check: FailedCheck) -> bool:
    asks_for_the_status = "pipefail" in check.command or "pipestatus" in check.command.lower()
    if asks_for_the_status or _SIGN_OF_FAILURE.search(check.shown):
        return True
    if verdict_of(check.shown) is False or read_all(check.shown).passed is False:
        return True
    return _shows_the_error(check)  # Another error may be one of cleaning up, which a pass has too.


def _shows_the_error(check: FailedCheck) -> bool:
    error = _squeezed(check.cause.error)[:COMPARED_CHARS]
    return bool(error) and error in _squeezed(check.shown)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def first_receipt(reminding: Reminding, evidence: list[str]) -> Receipt | None:
    """Return what becomes of a reminder with this evidence, or None if it is not even recorded."""
    if not reminding.enabled or any(wrong.covers(HiddenFailure.NAME, evidence) for wrong in reminding.wrong):
        return None
    if reminding.mode == "observe":
        return "observed"
    if reminding.muted:
        return "muted"
    return "queued"


def summary_of(check: FailedCheck, hidden: Hidden) -> str:
    return f"a check in `{brief(check.command, COMMAND_CHARS)}` failed, and {hidden.value}"


def evidence_of(check: FailedCheck, hidden: Hidden) -> list[str]:
    if hidden is Hidden.SAME_FAILURE:
        return [check.cause.verdict]
    return check.cause.lines(QUOTED_LINES)


def write_reminder(message: str, summary: str, evidence: Sequence[str], kept: str | None) -> str:
    """`kept` is the id under which the whole output is kept, if it is."""
    if kept:
        footer = f'job_log(job_id="{kept}") has the whole output, so there is no need to run it again for that.'
    else:
        footer = "Its output is not kept on this machine, so job_log has no more of it."
    return render("reminder", message, summary, [], evidence, footer)
