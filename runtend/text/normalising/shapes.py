"""A line's shape is what it says, apart from all that differs from one run to the next."""

import zlib

from runtend.text.normalising.volatile import without_numbers

READ_CHARS = 300


def shape_of(text: str) -> int:
    """Return a checksum of the line's shape. Ratings and baselines store these."""
    return zlib.crc32(without_numbers(text[:READ_CHARS]).encode(errors="replace"))
