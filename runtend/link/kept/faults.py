"""Finds what looks wrong in kept text that must give way, by the search that a watch makes of a flood."""

import time
from collections.abc import Callable

from runtend.link.reading.floods.skimmer import AFTER_BYTES, BEFORE_BYTES
from runtend.link.reading.floods.targets import Targets
from runtend.text.signatures import Table


def wrong_passages(text: bytes, table: Callable[[], Table]) -> list[tuple[int, int]]:
    """Return where each passage starts and ends. It is whole lines, with those around the fault."""
    targets = Targets(table, None, str)
    targets.renew_if_due(time.time())
    passages: list[tuple[int, int]] = []
    at = 0
    while (match := targets.next_match(text, at)) is not None:
        line_start = text.rfind(b"\n", 0, match) + 1
        at = text.index(b"\n", line_start) + 1
        if not targets.counts(text[line_start:at]):
            continue
        start = text.rfind(b"\n", 0, max(line_start - BEFORE_BYTES, 0)) + 1
        end = text.find(b"\n", at + AFTER_BYTES) + 1 or len(text)
        if passages and start <= passages[-1][1]:
            start, _ = passages.pop()
        passages.append((start, end))
    return passages
