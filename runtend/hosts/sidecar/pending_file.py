"""A file of texts for the model, for code inside the host that has no way to call us."""

import json
from contextlib import suppress
from pathlib import Path

from runtend.system.home import write_private

PENDING_FOLDER = "trays"  # The mods that users have installed look under this name.


class PendingFile:
    def __init__(self, folder: Path, session: str) -> None:
        self._file = folder / Path(session).name
        self._taken = self._file.with_name(f"{self._file.name}.taken")
        self._status = self._file.with_name(f"{self._file.name}.status")
        self._texts: dict[str, str] = {}
        self._told: dict[str, object] = {}
        self._remove(self._file, self._taken, self._status)  # What a killed process left.

    def taken(self) -> list[str]:
        with suppress(OSError, ValueError):  # There is none, or it is being written.
            if self._texts:
                return [name for name in json.loads(self._taken.read_bytes()) if name in self._texts]
            return []
        return []

    def hold(self, texts: dict[str, str]) -> None:
        if texts == self._texts:
            return
        self._texts = texts
        if texts:
            self._write(self._file, texts)
        else:
            self._remove(self._file, self._taken)

    def tell(self, **status: object) -> None:
        """What that code is to do by itself. It looks once a second."""
        if (status := {name: value for name, value in status.items() if value}) == self._told:
            return
        self._told = status
        if status:
            self._write(self._status, status)
        else:
            self._remove(self._status)

    def _write(self, file: Path, content: object) -> None:
        with suppress(OSError):  # The plugin has been uninstalled.
            file.parent.mkdir(mode=0o700, exist_ok=True)
            write_private(file, json.dumps(content))

    def _remove(self, *files: Path) -> None:
        for file in files:
            with suppress(OSError):
                file.unlink()
