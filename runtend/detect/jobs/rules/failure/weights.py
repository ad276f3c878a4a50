"""How much may follow a failure of each weight before it is decided. `signatures.toml` explains the weights."""

import math
from typing import NamedTuple

from runtend.detect.jobs.rules.rule import PAUSE_S
from runtend.protocol.events import Seconds
from runtend.text.signatures import FAILURES, Weight

DEATHS: tuple[Weight, ...] = ("certain", "fatal")
SLIGHT: tuple[Weight, ...] = ("hint", "mention")


class FailureAllowance(NamedTuple):
    # After this much silence, the failure is reported.
    silence_s: Seconds
    # After this many ordinary lines, a death is confirmed, and any other failure has been survived.
    last_words: int
    # More indented lines than this are no stack, but the job's ordinary output.
    details: float


# A failure that is "certain" has no allowance, because it is never pending.
ALLOWANCES: dict[Weight, FailureAllowance] = {
    "fatal": FailureAllowance(silence_s=PAUSE_S, last_words=5, details=math.inf),
    "failed": FailureAllowance(silence_s=20, last_words=60, details=400),
    "error": FailureAllowance(silence_s=10, last_words=12, details=200),
    "hint": FailureAllowance(silence_s=45, last_words=4, details=20),
    "mention": FailureAllowance(silence_s=45, last_words=2, details=20),
}


def is_graver(weight: Weight, other: Weight) -> bool:
    return FAILURES.index(weight) < FAILURES.index(other)
