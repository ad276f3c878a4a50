"""Turns that died of a login, quota or network error. The session stands still until the person comes back."""

from collections.abc import Iterator

from runtend.cli.review.past import PastSession
from runtend.cli.review.stretch import BLOCKED, Stretch
from runtend.cli.review.topics.topic import Topic


def find(past: PastSession) -> Iterator[Stretch]:
    if past.is_a_subagent:
        return  # Its parent hears of the failure, and goes on.
    for wait in past.waits:
        if wait.need != "failed":
            continue
        summary = "its turn died"
        if not wait.was_ended:
            summary = "its turn died, and the session never went on"
        yield Stretch(BLOCKED, "failed", summary, [wait.asked], wait.line, wait.began, wait.seconds)


TOPIC = Topic(
    name="dead_turns",
    one="turn that died of an error",
    many="turns that died of an error",
    find=find,
    step="Install runtend, which tells you of a dead turn and its error.",
)
