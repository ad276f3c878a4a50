"""Questions, and plans that waited for approval. The agent does nothing until the person has answered."""

from collections.abc import Iterator

from runtend.cli.review.past import PastSession
from runtend.cli.review.stretch import BLOCKED, Stretch
from runtend.cli.review.topics.topic import Topic


def find(past: PastSession) -> Iterator[Stretch]:
    for wait in past.waits:
        if wait.need == "answer":
            yield Stretch(
                BLOCKED, "answer", "it waited for an answer", [wait.asked], wait.line, wait.began, wait.seconds
            )


TOPIC = Topic(
    name="questions",
    one="question or plan that waited for you",
    many="questions and plans that waited for you",
    find=find,
    step="Keep `runtend top` open. It puts the agent that needs you first.",
)
