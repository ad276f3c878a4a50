"""Finds the transcripts of the user's past sessions."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from stat import S_ISREG

from runtend.errors import UsageError
from runtend.hosts.registry import HOSTS

_SUFFIXES = (".jsonl", ".jsonl.zstd", ".jsonl.zst", ".jsonl.gz")


def host_folders() -> list[Path]:
    return [host.history() for host in HOSTS]


def find_transcripts(paths: Sequence[Path], since: float) -> list[Path]:
    """Return the transcripts that were written after `since`, largest first. With no paths, look in the hosts' own."""
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")

    sizes = {}
    seen = set()  # A file may be reached by several paths.
    for file in _files_under(paths or host_folders()):
        try:
            status = file.stat()
        except OSError:  # It is a broken link, or has just been deleted.
            continue
        if S_ISREG(status.st_mode) and status.st_mtime >= since and file.resolve() not in seen:
            seen.add(file.resolve())
            sizes[file.absolute()] = status.st_size
    return sorted(sizes, key=lambda file: (-sizes[file], file))


def subagent_transcripts(transcript: Path) -> list[Path]:
    """Return the transcripts of a session's subagents, whichever host wrote it."""
    found = []
    for host in HOSTS:
        found.extend(host.subagent_transcripts(transcript))
    return found


def _files_under(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_file():
            yield path
            yield from subagent_transcripts(path)
        for folder, _, names in os.walk(path):
            for name in names:
                if name.lower().endswith(_SUFFIXES):
                    yield Path(folder, name)
