"""Gives a feed what a file has gained: the newest part to read, and the rest of a flood to search."""

from typing import BinaryIO

from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import BURST_BYTES, UNIT

SEARCHED_AT_ONCE = 64 << 20  # So that a link's other sources get their turn.
FURTHEST_BEHIND = 1 << 30


def catch_up(feed: Feed, file: BinaryIO, start: int, end: int, *, earlier: bool = False, last: bool = False) -> int:
    """Returns how far it got, which is all the way if this is the `last` time."""
    searches = feed.is_searchable and not earlier
    if searches and end - start > FURTHEST_BEHIND + SEARCHED_AT_ONCE:
        _search(feed, file, start, SEARCHED_AT_ONCE)  # A flood often begins with its cause.
        start += SEARCHED_AT_ONCE
        beyond = (end - start - FURTHEST_BEHIND) // UNIT * UNIT
        feed.lose(beyond)
        start += beyond

    if searches and not last and end - start > SEARCHED_AT_ONCE + BURST_BYTES:
        _search(feed, file, start, SEARCHED_AT_ONCE)
        feed.read(b"")  # So that what was found is sent now.
        return start + SEARCHED_AT_ONCE

    skipped = feed.excess(end - start)
    if searches:
        _search(feed, file, start, skipped)
    elif skipped:
        feed.lose(skipped)
    start = file.seek(start + skipped)
    data = file.read(end - start)
    feed.read(data, earlier=earlier)
    return start + len(data)


def _search(feed: Feed, file: BinaryIO, start: int, count: int) -> None:
    file.seek(start)
    while count > 0 and (data := file.read(min(count, BURST_BYTES))):
        feed.skim(data)
        count -= len(data)
