"""The errors that one transcript's calls met."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from runtend.cli.review.errors.fixes import fix_of
from runtend.cli.review.past import PastCall, PastSession
from runtend.cli.review.stretch import LONGEST_PAUSE_S
from runtend.cli.review.waits import waited_between
from runtend.detect.sessions.observations.reading import read_step
from runtend.protocol.events import Seconds, Timestamp
from runtend.text.display import brief_error, shorten_paths
from runtend.text.normalising.words import clue, words
from runtend.text.output.errors import SYSTEM_ERROR, is_error_line, names_a_cause
from runtend.text.output.results import read_result
from runtend.text.output.screens import own_lines
from runtend.text.shell import base_name

ERROR_CHARS = 200
FIXED_WITHIN_CALLS = 5

_MARKUP = re.compile(r"</?\w+_error>")
_PLACE = re.compile(r"^(?:\[\S+\] )?\S+\.\w{1,4}:\d+[:\d]*: ")  # `main.c:3:7: `
_SNAPSHOT = re.compile(r"\S*snapshot-\S+\.sh")  # A host saves the user's shell under a new name for each session.
_DATA = re.compile(r'\s*[{\[]*"')  # A line of JSON may only speak of an error, as a reviewer's comment does.
# A task runner or git says this whatever went wrong.
_ONLY_SAYS_THAT_IT_FAILED = re.compile(
    r"(?i)\b(?:task|command|script|build) .*\b(?:failed|exited)\b|\b(?:task|build) failed|ELIFECYCLE|^make\b.* Error \d"
    r"|failed to push some refs"
)
# The shell's own complaints, such as those of a broken start-up file. The command goes on, and may well succeed.
_SHELLS_COMPLAINT = re.compile(
    r"(?:\S*/)?(?:-?bash|zsh|\(eval\)|\.zsh\w+|\.bash\w+|\.z?profile|snapshot-\S+\.sh):"  # `/home/a/.zshenv:.:1: `
    r".*(?i:command not found|no such|no matches found|permission denied|cannot change locale|parse error)"
    r"|\w+:\d+: command not found: "  # A function of zsh says this: `cd:1: command not found: __zoxide_z`
)


@dataclass(frozen=True)
class Sighting:
    error: str
    line: int
    at: Timestamp
    fix: str = ""  # What the agent did next that worked, as an instruction. It is empty if nothing shows that.
    seconds: Seconds = 0

    @property
    def name(self) -> str:
        """It is the same in any session that has this error."""
        return " ".join(words(shorten_paths(_SNAPSHOT.sub("", self.error))))


def sightings_in(past: PastSession) -> Iterator[Sighting]:
    for index, ran in enumerate(past.calls):
        error = _error_of(ran)
        if clue(error):  # Otherwise it says too little to be known again.
            following = past.calls[index + 1 : index + 1 + FIXED_WITHIN_CALLS]
            later = [each for each in following if each.turn == ran.turn]
            yield Sighting(error, ran.line, ran.result.at, fix_of(ran, error, later), _cost_s(ran, later, past))
            continue

        complaint = _shells_complaint(ran)
        if complaint:
            yield Sighting(complaint, ran.line, ran.result.at)


def _error_of(ran: PastCall) -> str:
    """Return the words of what stood in the call's way, or "" if nothing did."""
    result = ran.result
    may_hide_a_failure = ran.call.shell and "|" in ran.call.text
    if result.cancelled or ran.hit_its_limit or (result.ok and not may_hide_a_failure):
        return ""
    step = read_step(result, ran.call, 0, None)
    if not step.blocked:
        return ""

    error = read_result(result.output, failed=step.failed, from_tool=step.outcome.refused).error
    if step.outcome.refused:
        return _tools_complaint(_MARKUP.sub("", error), ran)
    is_the_systems = bool(SYSTEM_ERROR.search(error))
    if step.outcome.tests_passed is False and ran.call.tests and not is_the_systems:
        return ""  # To fail is a test's job.
    if not _states_a_cause(error):
        return ""
    return brief_error(_PLACE.sub("", error.strip()), ERROR_CHARS)


def _states_a_cause(line: str) -> bool:
    if _ONLY_SAYS_THAT_IT_FAILED.search(line) or _DATA.match(line):
        return False
    return is_error_line(line) or names_a_cause(line)


def _tools_complaint(error: str, ran: PastCall) -> str:
    if error.endswith(":"):  # It only introduces the complaint.
        return ""
    if ran.call.reads:  # Another file that is missing is another error.
        name = base_name(ran.call.reads[0].path.replace("\\", "/"))
        error = f"{name}: {error}"
    return brief_error(error, ERROR_CHARS)


def _shells_complaint(ran: PastCall) -> str:
    """It comes before the command's output, or after it where the host puts the two streams one after the other."""
    if not ran.call.shell or not ran.result.ok:
        return ""
    lines = own_lines(ran.result.output)
    for line in [*lines[:1], *lines[-1:]]:
        if _SHELLS_COMPLAINT.match(line):
            return brief_error(line, ERROR_CHARS)
    return ""


def _cost_s(ran: PastCall, later: list[PastCall], past: PastSession) -> Seconds:
    """Count the failed call, and the model's thought until its next one. The real cost may be more."""
    if not later:
        return ran.ran_s
    ended = ran.result.at
    thought_s = max(later[0].began - ended, 0) - waited_between(past.waits, ended, later[0].began)
    return min(ran.ran_s + thought_s, LONGEST_PAUSE_S)
