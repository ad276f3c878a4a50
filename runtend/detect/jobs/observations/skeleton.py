"""A line's skeleton is the line with `0` for each number. A number's place says which of the line's numbers it is."""

from typing import NamedTuple

from runtend.text.normalising.volatile import BLANKED

SCALES = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
LARGEST = 1e100  # Amounts are capped, so that no sum or product of them overflows.


class Amount(NamedTuple):
    """Where a line keeps a quantity, and what its unit multiplies it by."""

    place: int
    scale: float = 1

    def among(self, numbers: list[str]) -> float:
        return min(float(numbers[self.place].replace(",", "")), LARGEST) * self.scale


def place_at(skeleton: str, position: int) -> int:
    """Return the place of the first number from that position on."""
    return skeleton.count("0", 0, position) + skeleton.count(BLANKED, 0, position)
