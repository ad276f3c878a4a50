"""How sure it is that an error made its job fail, by the error's own form."""

import re
from enum import IntEnum

from runtend.text.normalising.volatile import without_prefix
from runtend.text.output.cause.clues import ClueRole, Clues
from runtend.text.output.cause.tracebacks import Traceback
from runtend.text.output.stand_ins import has_stand_in
from runtend.text.signatures import NOTHING, Matches, Weight


class Rank(IntEnum):
    MENTION = 1  # `failed to connect`
    COMPLAINT = 2  # `ERROR could not start`
    EXCEPTION = 3  # It may have been caught and logged.
    FATAL = 4  # A process died of it, or a compiler gave up.
    TEST = 5  # A test failed of it. Tests provoke all the others on purpose.


_BY_WEIGHT: dict[Weight, Rank] = {
    "certain": Rank.FATAL,
    "fatal": Rank.FATAL,
    "failed": Rank.EXCEPTION,
    "error": Rank.EXCEPTION,
    "hint": Rank.COMPLAINT,
    "mention": Rank.MENTION,
}
_BY_ROLE = {
    ClueRole.ASSERTION: Rank.TEST,
    ClueRole.DIAGNOSTIC: Rank.FATAL,
    ClueRole.TEST_LOG: Rank.EXCEPTION,
    ClueRole.TEST_REMARK: Rank.COMPLAINT,
}
_CARET = re.compile(r" *\^+")


def is_no_error(clues: Clues) -> bool:
    """Return whether the line only sums up a failure, or gives advice."""
    if ClueRole.ADVICE in clues:
        return True
    if ClueRole.DIAGNOSTIC in clues or ClueRole.ASSERTION in clues:
        return False
    return ClueRole.RUN_FAILED in clues or ClueRole.TRAILER in clues


def rank_of_line(body: str, matches: Matches, clues: Clues, line_before: str) -> Rank | None:
    """Return None if the line is no error."""
    for role, rank in _BY_ROLE.items():
        if role in clues:
            return rank
    if not matches.failure:
        return _rank_of_unknown(matches, clues)

    rank = _BY_WEIGHT[matches.failure.weight]
    if rank is Rank.EXCEPTION and _CARET.fullmatch(without_prefix(line_before)):
        return Rank.FATAL  # Node.js and Python point at the source only for an error that ends the program.
    if rank < Rank.FATAL and (ClueRole.TIDYING in clues or has_stand_in(body)):
        return Rank.MENTION
    return rank


def _rank_of_unknown(matches: Matches, clues: Clues) -> Rank | None:
    """No signature knows an error that is indented, or that has some other program's prefix."""
    if ClueRole.NAMED_ERROR in clues and ClueRole.WARNING not in clues and matches is NOTHING:
        return Rank.COMPLAINT
    return None


def rank_of_exception(traceback: Traceback) -> Rank:
    if traceback.uncaught and not traceback.logged:
        return Rank.FATAL
    if traceback.logged and not traceback.uncaught:
        return Rank.COMPLAINT
    return Rank.EXCEPTION
