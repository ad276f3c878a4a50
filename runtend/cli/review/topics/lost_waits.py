"""Long commands whose output shows that the wait was in vain: a NaN, a stall, endless retries or a prompt."""

import io
from collections.abc import Iterator

from runtend.cli.replay.log import LogReplay
from runtend.cli.review.past import PastCall, PastSession
from runtend.cli.review.stretch import Stretch
from runtend.cli.review.topics.topic import Topic
from runtend.detect.jobs.kinds import meaning_of
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Started
from runtend.protocol.messages import Message
from runtend.protocol.settings import Settings
from runtend.text.commands import does_work, is_service
from runtend.text.display import brief
from runtend.text.output.running import says_host_stopped_waiting

LONG_WAIT_S = 60
SHOWN_COMMAND_CHARS = 160
MAX_COMMAND_CHARS = 2000
EVIDENCE_LINES = 2


def find(past: PastSession) -> Iterator[Stretch]:
    for ran in past.calls:
        trouble = trouble_in_output(ran, past)
        if trouble:
            evidence = [brief(ran.call.text, SHOWN_COMMAND_CHARS), *trouble.evidence[-EVIDENCE_LINES:]]
            yield Stretch("wait", trouble.cause, trouble.summary, evidence, ran.line, ran.result.at, ran.ran_s)


def trouble_in_output(ran: PastCall, past: PastSession) -> Message | None:
    """Return what the job rules would have said of a long command, if that made the wait a lost one."""
    call = ran.call
    if ran.ran_s < LONG_WAIT_S or not call.shell or call.backgrounds or not does_work(call.text):
        return None
    if ran.hit_its_limit and is_service(call.text):
        return None  # It would not have returned, whatever it printed.

    spec = Started(at=0, watch="review", session="review", command=call.text[:MAX_COMMAND_CHARS])
    replay = LogReplay(spec, Intake(spec.watch, past.redactor), Settings())
    own_lines = [line for line in ran.result.output.split("\n") if not says_host_stopped_waiting(line)]
    exit_code = None
    if not ran.hit_its_limit:
        exit_code = ran.result.exit_code or 0
    for made in replay.run(io.BytesIO("\n".join(own_lines).encode()), exit_code):
        if meaning_of(made.message.cause).wastes_a_wait:
            return made.message
    return None


TOPIC = Topic(
    name="lost_waits",
    one="long wait for a command that had gone wrong",
    many="long waits for commands that had gone wrong",
    find=find,
    has_several_causes=True,
    step="Install runtend in `act` mode, which tells the agent while they run.",
)
