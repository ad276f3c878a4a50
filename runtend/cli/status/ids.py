"""Ids that are short enough for a table, and finding an id by its start."""

from collections.abc import Iterable

from runtend.errors import RuntendError

SHORT_CHARS = 10  # A watch's whole id.
SHOWN_IDS = 5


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


def only_id(known: list[str], start: str) -> str | None:
    """Return the one id that begins with `start`. It is an error if several do."""
    ids = sorted(name for name in known if name.startswith(start))
    if not ids:
        return None
    if len(ids) == 1:
        return ids[0]

    shown = ", ".join(ids[:SHOWN_IDS])
    if len(ids) > SHOWN_IDS:
        shown += ", …"
    raise RuntendError(f"{len(ids)} ids begin with {start!r}: {shown}")
