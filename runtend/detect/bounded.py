"""A mapping that cannot grow with a job's output, as a plain dict that can be stored."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def touch(entries: dict[K, V], key: K, make: Callable[[], V], limit: int) -> V:
    """Return the entry for `key`, made if need be, and move it to the end. The one unused for longest makes room."""
    entry = entries.pop(key, None)
    if entry is None:
        entry = make()
        if len(entries) >= limit:
            del entries[next(iter(entries))]
    entries[key] = entry
    return entry
