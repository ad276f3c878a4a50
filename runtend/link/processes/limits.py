"""How much memory and disk is left for a job, and whether the kernel has killed for memory."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from runtend.protocol.samples import Room
from runtend.system.process import PSUTIL_ERRORS

CGROUPS = Path("/sys/fs/cgroup")
_V1 = "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", r"^total_(?:in)?active_file (\d+)"
_V2 = "", "memory.max", "memory.current", r"^(?:in)?active_file (\d+)"


def memory_room(pid: int, rss: int) -> Room | None:
    try:
        machine = psutil.virtual_memory()
    except PSUTIL_ERRORS:
        return None
    free = min(_free_in_cgroups(pid, machine.total), default=machine.available)
    if free < machine.available:
        return Room(name="the memory that its cgroup allows", own=rss, free=max(free, 0))
    return Room(name="the machine's memory", own=rss, free=machine.available)


def _free_in_cgroups(pid: int, total: int) -> Iterator[int]:
    try:
        groups = dict(line.split(":", 2)[1:] for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines())
    except OSError:
        return
    if "memory" in groups:
        controller, limit_file, usage_file, cached = _V1
    else:
        controller, limit_file, usage_file, cached = _V2
    group = Path(groups.get(controller, "").lstrip("/"))
    for folder in (CGROUPS / controller / part for part in (group, *group.parents)):
        with suppress(OSError, ValueError):  # No limit is written as `max`.
            if (limit := int((folder / limit_file).read_bytes())) < total:
                # Cached files count as used, but the kernel drops them before it kills.
                files = sum(map(int, re.findall(cached, (folder / "memory.stat").read_text(), re.MULTILINE)))
                yield limit - int((folder / usage_file).read_bytes()) + files


def kills_for_memory() -> int | None:
    """On the whole machine, since it booted."""
    with suppress(OSError):
        if found := re.search(rb"^oom_kill (\d+)", Path("/proc/vmstat").read_bytes(), re.MULTILINE):
            return int(found[1])
    return None


class Disk:
    """The file system that the job writes most to, and how much of its filling is the job's."""

    def __init__(self) -> None:
        self._sizes: dict[str, int] = {}
        self._mount: Path | None = None
        self._used = self._own = 0

    def room(self, open_files: set[str], folder: str | None, written: int) -> Room | None:
        """`written` is what the job has written anywhere since the last call, where the system counts that."""
        before = self._sizes
        self._sizes = {}
        for path in open_files:
            with suppress(OSError):
                self._sizes[path] = Path(path).stat().st_size
        growth = {path: size - before.get(path, size) for path, size in self._sizes.items()}
        if any(growth.values()):
            place = max(growth, key=growth.__getitem__)
        elif self._mount:
            place = None
        else:
            place = folder
        if place:
            mount = _mount_of(Path(place))
        else:
            mount = self._mount
        with suppress(*PSUTIL_ERRORS):
            if mount:
                usage = psutil.disk_usage(str(mount))
                change = min(usage.used - self._used, max(written, sum(growth.values())))
                if mount == self._mount:
                    self._own = max(self._own + change, 0)
                else:
                    self._own = 0
                self._mount = mount
                self._used = usage.used
                return Room(name=f"the disk at {mount}", own=self._own, free=usage.free)
        return None


def _mount_of(path: Path) -> Path | None:
    # `Path.is_mount` raises for a folder that we may not reach, as after `sudo -u` from root's home.
    return next((at for at in (path, *path.parents) if at.parent == at or os.path.ismount(at)), None)
