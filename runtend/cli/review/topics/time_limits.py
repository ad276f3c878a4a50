"""Commands that the agent waited for until its host gave up."""

from collections.abc import Iterator

from runtend.cli.review.past import Past, PastCall
from runtend.cli.review.stretch import Stretch
from runtend.cli.review.topics.lost_waits import trouble_in_output
from runtend.cli.review.topics.topic import Topic
from runtend.detect.jobs.kinds import NEVER_RETURNS
from runtend.text.commands import has_own_deadline, is_service
from runtend.text.display import brief
from runtend.text.output.running import says_it_is_in_background

SHORTEST_S = 20  # With a shorter limit, the agent only wanted a look.
COMMAND_CHARS = 300


def find(past: Past) -> Iterator[Stretch]:
    for ran in past.calls:
        if ran.hit_its_limit and ran.ran_s >= SHORTEST_S and not trouble_in_output(ran, past):
            yield _stretch(ran)


def _stretch(ran: PastCall) -> Stretch:
    command = ran.call.text
    cause = "timed_out"
    if is_service(command) and not has_own_deadline(command):
        cause = NEVER_RETURNS
        summary = "it waited for a command that never returns"
    elif says_it_is_in_background(ran.result.output):
        summary = "it waited until the host moved the command to the background"
    else:
        summary = "it waited until the host gave up"
    return Stretch("wait", cause, summary, [brief(command, COMMAND_CHARS)], ran.line, ran.result.at, ran.ran_s)


TOPIC = Topic(
    name="time_limits",
    one="command that ran into its time limit",
    many="commands that ran into their time limit",
    find=find,
    quotes="calls",
    has_several_causes=True,
    step="Tell the agent to run these in the background, or to raise the limit.",
)
