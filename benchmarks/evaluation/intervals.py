"""95% intervals that hold for small counts too."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb, sqrt

Z = 1.959964
EACH_TAIL = Fraction(25, 1000)


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Return Wilson's score interval."""
    middle = (count + Z**2 / 2) / (total + Z**2)
    half = Z * sqrt(count * (total - count) / total + Z**2 / 4) / (total + Z**2)
    return max(0, middle - half), min(1, middle + half)


def median_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Return the sign test's interval, whose ends are two of the values. Fewer than six values have none."""
    total = len(values)
    rank = 0
    chance = Fraction(1, 2**total)  # That at most `rank` of the values lie below the true median.
    while chance <= EACH_TAIL:
        rank += 1
        chance += Fraction(comb(total, rank), 2**total)

    if rank == 0:
        return None
    ordered = sorted(values)
    return ordered[rank - 1], ordered[-rank]
