"""Whether a call changed any file in a session's folder. Only that yes or no leaves the machine."""

import os
import re
import subprocess
import time
import zlib
from contextlib import suppress
from itertools import islice
from pathlib import Path

from runtend.detect.bounded import touch
from runtend.link.sessions.project import is_repository

MAX_FILES = 30_000
MAX_WALKED = 2000  # Outside a repository, nothing says which files are the work.
MAX_HASHED_BYTES = 1 << 20
TOGETHER_S = 0.25  # Results this close cannot be told apart.
SHARE_OF_A_CORE = 0.05
_BY_PRODUCT = re.compile(r"\.(?:log|out|pyc|tmp|swp|o)$|tfevents|(?:^|/)(?:__pycache__|node_modules|\.\w+_cache)/")


class WorkingTree:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stamps: dict[str, tuple[int, int]] | None = None
        self._contents: dict[str, list[int]] = {}  # Of written files, since a rewrite may change nothing.
        self._changed: bool | None = None
        self._looked_at = self._cost_s = 0.0

    def changed(self) -> bool | None:
        """Since the last call. None if that is not known."""
        began = time.monotonic()
        if began - self._looked_at < TOGETHER_S and self._changed is not None:
            return self._changed or None
        if began - self._looked_at < self._cost_s / SHARE_OF_A_CORE and self._cost_s > 0.05:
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

    def _differs(self, before: dict[str, tuple[int, int]], now: dict[str, tuple[int, int]]) -> bool:
        written = [name for name, stamp in now.items() if before.get(name) != stamp]
        rewritten = [self._is_as_before(name, now[name][1]) for name in written[:20]]
        return before.keys() != now.keys() or len(written) > 20 or not all(rewritten)

    def _is_as_before(self, name: str, size: int) -> bool:
        known = touch(self._contents, name, list, 500)
        path = self._folder / name
        before = list(known)
        known[:] = []
        with suppress(OSError):
            if size <= MAX_HASHED_BYTES and path.is_file() and not path.is_symlink():
                known.append(zlib.crc32(path.read_bytes()))
        return bool(known) and known == before

    def _look(self) -> dict[str, tuple[int, int]] | None:
        if Path.home().is_relative_to(self._folder) or (names := self._listed_by_git() or self._walked()) is None:
            return None
        if len(names) > MAX_FILES:
            return None
        stamps = {}
        for name in names:
            with suppress(OSError):
                if name and not _BY_PRODUCT.search(name):
                    status = os.lstat(f"{self._folder}/{name}")
                    stamps[name] = status.st_mtime_ns, status.st_size
        return stamps

    def _listed_by_git(self) -> list[str] | None:
        if not any(is_repository(place) for place in (self._folder, *self._folder.parents)):
            return None
        # We are outside the agent's sandbox, and `git status` would run the filters that the repository names.
        command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        with suppress(OSError, subprocess.SubprocessError):
            quiet = subprocess.DEVNULL
            listed = subprocess.check_output(command, cwd=self._folder, stdin=quiet, stderr=quiet, timeout=2)
            if listed:
                return os.fsdecode(listed).split("\0")
            return None
        return None

    def _walked(self) -> list[str] | None:
        names: list[str] = []
        for count, (place, folders, files) in enumerate(os.walk(self._folder)):
            folders[:] = [name for name in folders if not name.startswith(".") and not _BY_PRODUCT.search(f"{name}/")]
            names += (Path(place, name).relative_to(self._folder).as_posix() for name in islice(files, MAX_WALKED))
            if len(names) + count >= MAX_WALKED:
                return None
        return names
