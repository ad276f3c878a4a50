"""Replies which said that the tests pass, when their last run had failed. They have no time of their own."""

from collections.abc import Iterator

from runtend.cli.review.past import PastSession
from runtend.cli.review.stretch import Stretch
from runtend.cli.review.topics.topic import Topic


def find(past: PastSession) -> Iterator[Stretch]:
    for steer in past.steers:
        if not steer.is_about_a_loop:
            yield steer.as_stretch("false_claim")


TOPIC = Topic(
    name="false_claims",
    one="false claim that the tests pass",
    many="false claims that the tests pass",
    find=find,
    quotes="results",
    step="Install runtend in `act` mode, which asks the agent to correct itself.",
)
