"""A search of bounded cost for files that are named like metric files."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from runtend.link.processes.files.recognising import may_hold_metrics

MAX_ENTRIES = 1000  # One search looks at no more than about this many.
MAX_IN_FOLDER = 200  # Only a data set has more.
MAX_DEPTH = 5
_NOT_OUTPUT = ("node_modules", "site-packages", "__pycache__", "venv", "target")


def metric_files(folders: list[str]) -> Iterator[os.DirEntry[str]]:
    """Yield such files under the folders. The inner folders that changed last are searched first."""
    pending = deque((folder, _levels_to_search(folder)) for folder in folders)
    entries_left = MAX_ENTRIES
    seen = set()
    while pending and entries_left > 0:
        folder, levels = pending.popleft()
        if folder in seen:
            continue
        seen.add(folder)

        inner = []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in islice(entries, MAX_IN_FOLDER):
                entries_left -= 1
                if entry.is_file(follow_symlinks=False) and may_hold_metrics(entry.name):
                    yield entry
                elif levels > 0 and _may_hold_output(entry):
                    inner.append((entry.stat().st_mtime, entry.path))

        # The one that changed last is searched to its end before the rest.
        latest_first = [(path, levels - 1) for _, path in sorted(inner, reverse=True)]
        pending.extendleft(latest_first[:1])
        pending.extend(latest_first[1:])


def _levels_to_search(folder: str) -> int:
    # Under a home folder, macOS would ask the person for permission to enter Documents and Desktop.
    if Path.home().is_relative_to(folder):
        return 0
    return MAX_DEPTH


def _may_hold_output(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".") and entry.name not in _NOT_OUTPUT
