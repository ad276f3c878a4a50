"""The colour of a row's state, for `top` and `status`. They are mid-tones, which show on light and dark terminals."""

from typing import NamedTuple

from runtend.protocol.attention import Urgency
from runtend.protocol.status import WatchSummary
from runtend.protocol.wording.rows import ListRow


class Colour(NamedTuple):
    number: int  # Its place among a terminal's 256.
    code: str


AMBER = Colour(172, "#d78700")
RED = Colour(167, "#d75f5f")
BLUE = Colour(32, "#0087d7")
VIOLET = Colour(134, "#af5fd7")
GREEN = Colour(35, "#00af5f")
GREY = Colour(244, "#808080")
OF_URGENCY = {
    Urgency.BLOCKED: AMBER,
    Urgency.TROUBLE: RED,
    Urgency.RESULT: BLUE,
    Urgency.UNKNOWN: VIOLET,
    Urgency.BUSY: GREEN,
    Urgency.IDLE: GREY,
    Urgency.OVER: GREY,
}


def colour_of(row: ListRow) -> Colour:
    urgency = row.standing.urgency
    if urgency is Urgency.RESULT and isinstance(row.listed, WatchSummary):
        return RED  # Only a job's failure is a result to look at.
    if urgency is Urgency.BUSY and not row.does_well:
        return GREY  # It has been seen, or is yet to print. Green would say that it does well.
    return OF_URGENCY[urgency]
