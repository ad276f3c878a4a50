"""Who hatched whom. It is on disk, so the limits hold across reloads."""

import json

from filelock import FileLock

from runtend.system.home import Home, write_private

REMEMBERED = 5000


class Families:
    def __init__(self, home: Home) -> None:
        self._path = home.folder("families-1") / "parents.json"
        self._lock = FileLock(self._path.with_suffix(".lock"))

    def parent(self, session: str) -> str | None:
        return self._load().get(session)

    def children(self, session: str) -> list[str]:
        return [child for child, parent in self._load().items() if parent == session]

    def depth(self, session: str) -> int:
        """Return the number of the session's ancestors."""
        parents = self._load()
        depth = 0
        while session in parents:
            session = parents.pop(session)  # Taken out, so that a loop in the file still ends.
            depth += 1
        return depth

    def add(self, child: str, parent: str) -> None:
        with self._lock:
            parents = self._load()
            parents[child] = parent
            self._save(parents)

    def remove(self, child: str) -> None:
        with self._lock:
            parents = self._load()
            parents.pop(child, None)
            self._save(parents)

    def _load(self) -> dict[str, str]:
        """Return each child's parent, with the oldest child first."""
        if self._path.exists():
            return dict(json.loads(self._path.read_bytes()))
        return {}

    def _save(self, parents: dict[str, str]) -> None:
        newest = list(parents.items())[-REMEMBERED:]
        write_private(self._path, json.dumps(dict(newest)))
