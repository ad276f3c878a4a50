"""Gives a feed what a file has gained: the newest part to read, and the rest of a flood to search."""

from typing import BinaryIO

from runtend.link.reading.feed import Feed
from runtend.link.reading.intake import BURST_BYTES, aligned

SEARCHED_AT_ONCE = 64 << 20  # After this much, a link's other readers get their turn.
FURTHEST_BEHIND = 1 << 30


def catch_up(feed: Feed, file: BinaryIO, start: int, end: int, *, earlier: bool = False, last: bool = False) -> int:
    """Take in the bytes from `start` to `end`, and return how far that got. The `last` call gets all the way."""
    searches = feed.is_searchable and not earlier
    if searches and end - start > FURTHEST_BEHIND + SEARCHED_AT_ONCE:
        _search(feed, file, start, SEARCHED_AT_ONCE)  # A flood often begins with its cause.
        start += SEARCHED_AT_ONCE
        beyond = aligned(end - start - FURTHEST_BEHIND)
        feed.lose(beyond)
        start += beyond

    if searches and not last and end - start > SEARCHED_AT_ONCE + BURST_BYTES:
        _search(feed, file, start, SEARCHED_AT_ONCE)
        feed.read(b"")  # This sends what was found.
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
    while count > 0:
        data = file.read(min(count, BURST_BYTES))
        if not data:
            return
        feed.skim(data)
        count -= len(data)
