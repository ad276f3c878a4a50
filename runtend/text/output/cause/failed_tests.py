"""The names of the first tests that failed, each once."""

import re
from dataclasses import dataclass, field

from runtend.text.display import clip
from runtend.text.output.cause.clues import ClueRole, Clues, is_numbered

KEPT_NAMES = 12
NAME_CHARS = 160
_BETWEEN_LEVELS = re.compile(r"::|/")


@dataclass
class FailedTests:
    names: list[str] = field(default_factory=list)
    in_list: bool = False
    name_goes_on: bool = False

    def read(self, body: str, clues: Clues) -> bool:
        """Return whether the line names a test that failed."""
        if self.name_goes_on and ClueRole.REST_OF_NAME in clues:
            self.names[-1] = clip(f"{self.names[-1]} {clues[ClueRole.REST_OF_NAME].group_in(body).strip()}", NAME_CHARS)
            self.name_goes_on = not body.endswith(":")
            return True
        self.name_goes_on = False

        if ClueRole.LIST_BEGINS in clues or ClueRole.LIST_ENDS in clues:
            self.in_list = ClueRole.LIST_BEGINS in clues
        clue = clues.get(ClueRole.FAILED_TEST)
        if self.in_list and not clue:
            clue = clues.get(ClueRole.LISTED_TEST)
        if not clue or ClueRole.ADVICE in clues:
            return False

        name = clip(clue.group_in(body).strip(), NAME_CHARS)
        if not is_numbered(clue):
            self._add(name)
        elif len(self.names) < KEPT_NAMES:
            self.names.append(name)
            self.name_goes_on = not body.endswith(":")
        return True

    def is_error_next(self, clues: Clues) -> bool:
        """Return whether a line that names a failed test is followed by that test's error."""
        listed = clues.get(ClueRole.LISTED_TEST)
        if self.in_list and listed and is_numbered(listed):
            return True
        return ClueRole.INTRODUCTION in clues or ClueRole.REST_OF_NAME in clues

    def _add(self, name: str) -> None:
        """Runners name a test several times, and not always in full. The fullest name stays."""
        for place, known in enumerate(self.names):
            if _is_part_of(name, known):
                return
            if _is_part_of(known, name):
                self.names[place] = name
                return
        if len(self.names) < KEPT_NAMES:
            self.names.append(name)


def _is_part_of(short: str, long: str) -> bool:
    """`Cart.test_sum` is part of `cart.py::Cart::test_sum`, and `TestSum` of `TestSum/empty`."""
    if long.startswith(f"{short}/"):
        return True
    return f".{_BETWEEN_LEVELS.sub('.', long)}".endswith(f".{_BETWEEN_LEVELS.sub('.', short)}")
