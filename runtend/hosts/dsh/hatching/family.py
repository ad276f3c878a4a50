"""Who hatched whom. It is on disk, so the limits hold across reloads."""

import json
from pathlib import Path

from filelock import FileLock

from runtend.system.home import Home, write_private

REMEMBERED = 5000


class Families:
    def __init__(self, home: Home) -> None:
        self._path: Path = home.folder("families-1") / "parents.json"

    def parent(self, session: str) -> str | None:
        return self._load().get(session)

    def children(self, session: str) -> list[str]:
        return [child for child, parent in self._load().items() if parent == session]

    def depth(self, session: str) -> int:
        parents = self._load()
        depth = 0
        while session := parents.pop(session, ""):
            depth += 1
        return depth

    def set_parent(self, child: str, parent: str | None) -> None:
        with FileLock(self._path.with_suffix(".lock")):
            pairs = [pair for pair in (self._load() | {child: parent}).items() if pair[1]]
            write_private(self._path, json.dumps(dict(pairs[-REMEMBERED:])))

    def _load(self) -> dict[str, str]:
        if self._path.exists():
            return dict(json.loads(self._path.read_bytes()))
        return {}
