"""Tells whether a call changed any file in a session's folder. Only that yes or no leaves the machine."""

import os
import re
import subprocess
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runtend.detect.bounded import touch
from runtend.link.sessions.project import is_repository

MAX_FILES = 30_000
MAX_WALKED = 2000  # Outside a repository, nothing says which files are the work.
MAX_HASHED_BYTES = 1024 * 1024
MAX_HASHED_AT_ONCE = 20
KEPT_CHECKSUMS = 500
TOGETHER_S = 0.25  # Results this close cannot be told apart.
CHEAP_LOOK_S = 0.05
SHARE_OF_A_CORE = 0.05  # This limits the looks that take longer.
GIT_TIMEOUT_S = 2
_BY_PRODUCT = re.compile(r"\.(?:log|out|pyc|tmp|swp|o)$|tfevents|(?:^|/)(?:__pycache__|node_modules|\.\w+_cache)/")

Stamps = dict[str, tuple[int, int]]  # Each file's time of change and its size, by its name.


@dataclass
class _Content:
    checksum: int | None = None


class WorkingTree:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stamps: Stamps | None = None
        self._contents: dict[str, _Content] = {}  # Of written files, since a rewrite may change nothing.
        self._changed: bool | None = None
        self._looked_at = 0.0
        self._cost_s = 0.0

    def changed(self) -> bool | None:
        """Return whether a file has changed since the last call, or None if that is not known."""
        began = time.monotonic()
        since_look_s = began - self._looked_at
        if since_look_s < TOGETHER_S and self._changed is not None:
            if self._changed:
                return True  # The change may have been this call's as well.
            return None
        if self._cost_s > CHEAP_LOOK_S and since_look_s < self._cost_s / SHARE_OF_A_CORE:
            self._stamps = None  # The next look could not tell which call had made a change.
            return None

        before = self._stamps
        self._stamps = self._look()
        if before is None or self._stamps is None:
            self._changed = None
        else:
            self._changed = self._differs(before, self._stamps)
        self._looked_at = time.monotonic()
        self._cost_s = self._looked_at - began
        return self._changed

    def _differs(self, before: Stamps, now: Stamps) -> bool:
        written = [name for name, stamp in now.items() if before.get(name) != stamp]
        differs = before.keys() != now.keys() or len(written) > MAX_HASHED_AT_ONCE

        # Even when the answer is clear, the checksums are needed for the next time.
        for name in written[:MAX_HASHED_AT_ONCE]:
            _, size = now[name]
            checksum = _checksum(self._folder / name, size)
            content = touch(self._contents, name, _Content, KEPT_CHECKSUMS)
            if checksum is None or checksum != content.checksum:
                differs = True
            content.checksum = checksum
        return differs

    def _look(self) -> Stamps | None:
        if Path.home().is_relative_to(self._folder):
            return None
        names = self._listed_by_git() or self._walked()
        if names is None or len(names) > MAX_FILES:
            return None

        stamps = {}
        for name in names:
            if not _BY_PRODUCT.search(name):
                with suppress(OSError):
                    status = os.lstat(f"{self._folder}/{name}")
                    stamps[name] = (status.st_mtime_ns, status.st_size)
        return stamps

    def _listed_by_git(self) -> list[str]:
        """Return the files that git does not ignore, or none if it cannot say."""
        if not any(is_repository(place) for place in (self._folder, *self._folder.parents)):
            return []
        # We are outside the agent's sandbox, and `git status` would run the filters that the repository names.
        command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        try:
            listed = subprocess.check_output(
                command, cwd=self._folder, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=GIT_TIMEOUT_S
            )
        except (OSError, subprocess.SubprocessError):
            return []
        return os.fsdecode(listed).split("\0")[:-1]  # A NUL ends each name.

    def _walked(self) -> list[str] | None:
        """Return the files under the folder, or None if there are too many."""
        names = []
        for folders_seen, (place, folders, files) in enumerate(os.walk(self._folder)):
            folders[:] = [name for name in folders if not name.startswith(".") and not _BY_PRODUCT.search(f"{name}/")]
            for name in files[:MAX_WALKED]:
                names.append(Path(place, name).relative_to(self._folder).as_posix())
            if len(names) + folders_seen >= MAX_WALKED:
                return None
        return names


def _checksum(path: Path, size: int) -> int | None:
    """Return a checksum of a regular file, unless it is large or cannot be read."""
    with suppress(OSError):
        if size <= MAX_HASHED_BYTES and path.is_file() and not path.is_symlink():
            return zlib.crc32(path.read_bytes())
    return None
