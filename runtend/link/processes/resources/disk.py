"""How much room is left on the disk that a job writes to."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from runtend.protocol.samples import Room
from runtend.system.process import PSUTIL_ERRORS


class Disk:
    """The file system that the job writes most to, and how much of its filling is the job's."""

    def __init__(self) -> None:
        self._sizes: dict[str, int] = {}
        self._mount: Path | None = None
        self._used = 0
        self._own = 0

    def room(self, open_files: set[str], folder: str | None, written: int) -> Room | None:
        """`written` is what the job has written anywhere since the last call, where the system counts that."""
        growth = self._measure_growth(open_files)
        mount = self._choose_mount(growth, folder)
        if not mount:
            return None
        try:
            usage = psutil.disk_usage(str(mount))
        except PSUTIL_ERRORS:
            return None

        if mount == self._mount:
            # Others fill the disk too, so no more of the change is the job's than it has written.
            own_writes = max(written, sum(growth.values()))
            change = min(usage.used - self._used, own_writes)
            self._own = max(self._own + change, 0)
        else:
            self._own = 0
        self._mount = mount
        self._used = usage.used
        return Room(name=f"the disk at {mount}", own=self._own, free=usage.free)

    def _measure_growth(self, open_files: set[str]) -> dict[str, int]:
        """Return by how much each file has grown since the last call."""
        before = self._sizes
        self._sizes = {}
        for path in open_files:
            with suppress(OSError):
                self._sizes[path] = Path(path).stat().st_size
        return {path: size - before.get(path, size) for path, size in self._sizes.items()}

    def _choose_mount(self, growth: dict[str, int], folder: str | None) -> Path | None:
        if any(growth.values()):
            fastest = max(growth, key=lambda path: growth[path])
            return _mount_of(Path(fastest))
        if folder and not self._mount:
            return _mount_of(Path(folder))
        return self._mount


def _mount_of(path: Path) -> Path | None:
    for place in (path, *path.parents):
        # `Path.is_mount` raises for a folder that we may not reach, as after `sudo -u` from root's home.
        if place.parent == place or os.path.ismount(place):
            return place
    return None
