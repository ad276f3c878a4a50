"""Where each host keeps its user's past sessions."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from runtend.errors import UsageError

_HOSTS = (
    ("CLAUDE_CONFIG_DIR", "~/.claude", "projects"),
    ("CODEX_HOME", "~/.codex", "sessions"),
    ("DSH_HOME", "~/.dsh", "sessions"),
)
_SUFFIXES = (".jsonl", ".jsonl.zstd", ".jsonl.zst", ".jsonl.gz")


def host_folders() -> list[Path]:
    return [Path(os.environ.get(variable) or usual).expanduser() / folder for variable, usual, folder in _HOSTS]


def find_transcripts(paths: Sequence[Path], since: float) -> list[Path]:
    """Under these files and folders, or else the hosts' own, those written after `since`. The largest come first."""
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"{missing[0]}: no such file or folder")
    sizes = {}
    for file in (file for path in paths or host_folders() for file in _under(path)):
        with suppress(OSError):
            if (status := file.stat()).st_mtime >= since:
                sizes[file.absolute()] = status.st_size
    return sorted(sizes, key=lambda file: (-sizes[file], file))


def _under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, _, names in os.walk(path):
        yield from (Path(folder, name) for name in names if name.lower().endswith(_SUFFIXES))
