"""Ids that are short enough for a table."""

from collections.abc import Iterable

SHORT_CHARS = 10  # A watch's whole id.


def short_ids(ids: Iterable[str]) -> dict[str, str]:
    """Return, for each id, a start of it with which none of the others begins."""
    ordered = ["", *sorted(set(ids)), ""]
    starts = {}
    for before, whole, after in zip(ordered, ordered[1:], ordered[2:], strict=False):
        length = SHORT_CHARS
        while length < len(whole) and whole[:length] in (before[:length], after[:length]):
            length += 1
        starts[whole] = whole[:length]
    return starts
