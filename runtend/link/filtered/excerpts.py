"""Chooses what to read of a long output while the agent waits: both ends, and what may matter between them."""

from functools import cache
from typing import Any

from runtend.text.output.verdicts import BUILD_FAILED, COMPILER_FAILED, RUN_FAILED, RUN_PASSED

END_BYTES = 256 * 1024
AROUND_BYTES = 8 * 1024
PLACES_OF_A_KIND = 8

_FAILED_TEST = r"^\s*(?:--- )?FAIL|^_{3,} \S.* _{3,}$|^\s*(?:not ok|[✕✖●]) | panicked at |AssertionError"
# Each is searched for by itself, so that many lines of one kind do not crowd out another.
_KINDS = (f"{RUN_FAILED}|{BUILD_FAILED}", RUN_PASSED, COMPILER_FAILED, _FAILED_TEST)


def excerpts_of(output: bytes) -> list[bytes]:
    """Return the parts in order. Something is left out between any two."""
    if len(output) <= 2 * END_BYTES:
        return [output]

    spans = [(0, END_BYTES), (len(output) - END_BYTES, len(output))]
    for kind in _KINDS:
        spans += _spans_around(kind, output)

    joined = [(0, 0)]
    for start, end in sorted(spans):
        last_start, last_end = joined[-1]
        if start <= last_end:
            joined[-1] = (last_start, max(end, last_end))
        else:
            joined.append((start, end))
    return [output[start:end] for start, end in joined]


def _spans_around(pattern: str, output: bytes) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    position = END_BYTES - AROUND_BYTES
    while len(spans) < PLACES_OF_A_KIND:
        found = _compiled(pattern).search(output, position)
        if not found:
            break
        position = found.start() + AROUND_BYTES
        spans.append((found.start() - AROUND_BYTES, position))
    return spans


@cache
def _compiled(pattern: str) -> Any:
    import re2  # The import is slow, and few outputs are this long.

    return re2.compile(f"(?m){pattern}".encode())
