"""Puts reviewed files together into sessions, in which no row counts twice."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from runtend.cli.review.one_file import ReviewedFile
from runtend.protocol.events import Timestamp

PastSession = list[ReviewedFile]  # The session's own transcript comes first, and then its subagents'.


def sessions_in(files: Sequence[ReviewedFile], oldest: Timestamp) -> list[PastSession]:
    """Of two files with the same rows, the first keeps them. Give the longest first, as it shows what came next."""
    seen: set[str] = set()
    kept = []
    for file in files:
        repeated = {line for line, name in file.row_names.items() if name in seen}
        seen.update(file.row_names.values())
        if file.tokens.keys() - repeated:  # It has an event of its own.
            kept.append(_without(file, repeated, oldest))

    by_id = {file.session: file for file in reversed(kept) if file.session}
    sessions: defaultdict[str, PastSession] = defaultdict(list)
    for file in kept:
        root = _root_of(file, by_id)
        if root is file:
            sessions[root.file].insert(0, file)
        else:
            sessions[root.file].append(file)
    return list(sessions.values())


def _without(file: ReviewedFile, lines: set[int], oldest: Timestamp) -> ReviewedFile:
    """Return the file without these lines, and without what is too old."""
    return replace(
        file,
        spans=[span for span in file.spans if span.line not in lines and span.began >= oldest],
        tokens=Counter({line: count for line, count in file.tokens.items() if line not in lines}),
        stretches=[stretch for stretch in file.stretches if stretch.event not in lines and stretch.at >= oldest],
        errors=[error for error in file.errors if error.line not in lines and error.at >= oldest],
    )


def _root_of(file: ReviewedFile, by_id: dict[str, ReviewedFile]) -> ReviewedFile:
    visited = set()
    while file.parent in by_id and file.file not in visited:
        visited.add(file.file)
        file = by_id[file.parent]
    return file
