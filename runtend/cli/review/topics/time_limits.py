"""Commands that the agent waited for until a time limit ended the wait."""

from collections.abc import Iterator

from runtend.cli.review.past import PastCall, PastSession
from runtend.cli.review.stretch import Stretch
from runtend.cli.review.topics.lost_waits import trouble_in_output
from runtend.cli.review.topics.topic import Topic
from runtend.detect.jobs.kinds import NEVER_RETURNS
from runtend.text.commands import has_own_deadline, is_service
from runtend.text.display import brief
from runtend.text.output.running import says_it_is_in_background

SHORTEST_S = 20  # With a shorter limit, the agent only wanted a look.
SHORTEST_OWN_LIMIT_S = 55  # `timeout 60` may be measured as a little less.
COMMAND_CHARS = 300
TIMED_OUT = "timed_out"
TIMEOUTS_EXIT_CODE = 124


def find(past: PastSession) -> Iterator[Stretch]:
    for ran in past.calls:
        if ran.hit_its_limit and ran.ran_s >= SHORTEST_S and not trouble_in_output(ran, past):
            yield _stretch(ran, *_why(ran))
        elif _hit_its_own_limit(ran):
            yield _stretch(ran, TIMED_OUT, "it waited until `timeout` ended the command")


def _hit_its_own_limit(ran: PastCall) -> bool:
    """A server is given a limit so that it will end."""
    command = ran.call.text
    was_ended = ran.result.exit_code == TIMEOUTS_EXIT_CODE and has_own_deadline(command)
    return was_ended and ran.ran_s >= SHORTEST_OWN_LIMIT_S and not is_service(command)


def _why(ran: PastCall) -> tuple[str, str]:
    """Return the cause, and that in words."""
    if is_service(ran.call.text) and not has_own_deadline(ran.call.text):
        return NEVER_RETURNS, "it waited for a command that never returns"
    if says_it_is_in_background(ran.result.output):
        return TIMED_OUT, "it waited until the host moved the command to the background"
    return TIMED_OUT, "it waited until the host gave up"


def _stretch(ran: PastCall, cause: str, summary: str) -> Stretch:
    evidence = [brief(ran.call.text, COMMAND_CHARS)]
    return Stretch("wait", cause, summary, evidence, ran.line, ran.result.at, ran.ran_s)


TOPIC = Topic(
    name="time_limits",
    one="command that ran into its time limit",
    many="commands that ran into their time limit",
    find=find,
    quotes="calls",
    has_several_causes=True,
    step="Tell the agent to run these in the background, or to raise the limit.",
)
