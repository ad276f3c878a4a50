"""Slow checks that were run again only to see another part of their output.

Example, with nothing changed in between:

    go test ./... | tail -30
    go test ./... | grep FAIL
"""

from collections.abc import Iterator

from runtend.cli.review.past import PastCall, PastSession
from runtend.cli.review.stretch import Stretch
from runtend.cli.review.topics.topic import Topic
from runtend.text.calls import is_bookkeeping
from runtend.text.commands.checks import read_check_run
from runtend.text.display import brief
from runtend.text.shell import simple_commands

SLOW_S = 10
COMMAND_CHARS = 300


def find(past: PastSession) -> Iterator[Stretch]:
    earlier: dict[tuple[str, ...], PastCall] = {}  # The latest run of each check, since anything last changed.
    for ran in past.calls:
        run = None
        if ran.call.shell:
            run = read_check_run(ran.call.text)
        if not run:
            if _may_change_a_result(ran):
                earlier.clear()
            continue

        before = earlier.pop(run.check, None)
        if not _ran_slowly_to_its_end(ran):
            continue
        earlier[run.check] = ran
        if before and before.turn == ran.turn and read_check_run(before.call.text) != run:
            evidence = [brief(before.call.text, COMMAND_CHARS), brief(ran.call.text, COMMAND_CHARS)]
            summary = "it ran the same check again, with another filter"
            yield Stretch("rerun", "other_filter", summary, evidence, ran.line, ran.result.at, ran.ran_s)


def _may_change_a_result(ran: PastCall) -> bool:
    call = ran.call
    if call.shell and not call.runs and all(command.program == "cd" for command in simple_commands(call.text)):
        return True  # The same words now check another folder.
    return call.edits or (call.runs and not is_bookkeeping(ran.result.tool))


def _ran_slowly_to_its_end(ran: PastCall) -> bool:
    return ran.ran_s >= SLOW_S and not ran.result.cancelled and not ran.hit_its_limit


TOPIC = Topic(
    name="reruns",
    one="slow check that ran again only for another part of its output",
    many="slow checks that ran again only for another part of their output",
    find=find,
    quotes="calls",
    step="With runtend installed, such output is kept, and the agent can search it with its job_log tool.",
)
