"""The errors that one transcript's calls met, each under a name that is the same in any session."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from runtend.cli.review.errors.fixes import fix_of
from runtend.cli.review.past import Past, PastCall
from runtend.cli.review.stretch import LONGEST_PAUSE_S
from runtend.cli.review.waits import waited_between
from runtend.detect.sessions.observations.reading import read_step
from runtend.protocol.events import Seconds, Timestamp
from runtend.text.display import brief_error, shorten_paths
from runtend.text.normalising.words import clue, words
from runtend.text.output.errors import SYSTEM_ERROR, is_error_line, names_a_cause
from runtend.text.output.results import read_result
from runtend.text.shell import base_name

ERROR_CHARS = 200
FIXED_WITHIN_CALLS = 5

_MARKUP = re.compile(r"</?\w+_error>")
_PLACE = re.compile(r"^(?:\[\S+\] )?\S+\.\w{1,4}:\d+[:\d]*: ")  # `main.c:3:7: `
_DATA = re.compile(r'\s*[{\[]*"')  # A line of JSON may only speak of an error, as a reviewer's comment does.
# A task runner says this whatever went wrong.
_ONLY_SAYS_THAT_IT_FAILED = re.compile(
    r"(?i)\b(?:task|command|script|build) .*\b(?:failed|exited)\b|\b(?:task|build) failed|ELIFECYCLE|^make\b.* Error \d"
)


@dataclass(frozen=True)
class Sighting:
    name: str
    error: str
    fix: str  # What the agent did next that worked, as an instruction. It is empty if nothing shows that.
    line: int
    at: Timestamp
    seconds: Seconds


def sightings_in(past: Past) -> Iterator[Sighting]:
    for index, ran in enumerate(past.calls):
        error = _error_of(ran)
        if not clue(error):  # It says too little to be known again.
            continue
        name = " ".join(words(shorten_paths(error)))
        following = past.calls[index + 1 : index + 1 + FIXED_WITHIN_CALLS]
        later = [each for each in following if each.turn == ran.turn]
        fix = fix_of(ran, error, later)
        yield Sighting(name, error, fix, ran.line, ran.result.at, _cost_s(ran, later, past))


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


def _cost_s(ran: PastCall, later: list[PastCall], past: Past) -> Seconds:
    """Count the failed call, and the model's thought until its next one. The real cost may be more."""
    if not later:
        return ran.ran_s
    ended = ran.result.at
    thought_s = max(later[0].began - ended, 0) - waited_between(past.waits, ended, later[0].began)
    return min(ran.ran_s + thought_s, LONGEST_PAUSE_S)
