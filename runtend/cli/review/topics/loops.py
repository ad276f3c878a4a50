"""Stretches in which the supervisor would have told the agent that it was stuck."""

from collections.abc import Iterator

from runtend.cli.review.past import PastSession
from runtend.cli.review.stretch import Stretch
from runtend.cli.review.topics.topic import Topic


def find(past: PastSession) -> Iterator[Stretch]:
    for steer in past.steers:
        if steer.is_about_a_loop:
            yield steer.as_stretch("loop")


TOPIC = Topic(
    name="loops",
    one="loop",
    many="loops",
    find=find,
    quotes="results",
    has_several_causes=True,
    step="Install runtend in `act` mode, which tells the agent that it is stuck.",
)
