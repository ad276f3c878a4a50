"""What a review looks for. A new topic is a file in this folder, and a row here."""

from runtend.cli.review.topics import (
    dead_turns,
    false_claims,
    loops,
    lost_waits,
    permission,
    questions,
    reruns,
    time_limits,
)

TOPICS = (
    permission.TOPIC,
    questions.TOPIC,
    dead_turns.TOPIC,
    time_limits.TOPIC,
    lost_waits.TOPIC,
    reruns.TOPIC,
    loops.TOPIC,
    false_claims.TOPIC,
)
