"""How much memory is left for a job, and whether the kernel has killed a process for lack of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from runtend.protocol.samples import Room
from runtend.system.process import PSUTIL_ERRORS

CGROUPS = Path("/sys/fs/cgroup")


class _CgroupVersion(NamedTuple):
    controller: str
    limit_file: str
    usage_file: str
    cached_files: str  # A pattern for the rows of `memory.stat` that count them.


_V1 = _CgroupVersion("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", r"^total_(?:in)?active_file (\d+)")
_V2 = _CgroupVersion("", "memory.max", "memory.current", r"^(?:in)?active_file (\d+)")


def memory_room(pid: int, rss: int) -> Room | None:
    """Return the tighter of the two limits: the machine's, and that of the process's cgroups."""
    try:
        machine = psutil.virtual_memory()
    except PSUTIL_ERRORS:
        return None
    free = min(_free_in_cgroups(pid, machine.total), default=machine.available)
    if free < machine.available:
        return Room(name="the memory that its cgroup allows", own=rss, free=max(free, 0))
    return Room(name="the machine's memory", own=rss, free=machine.available)


def kills_for_memory() -> int | None:
    """Return how many processes the kernel has killed for memory on the whole machine, since it booted."""
    with suppress(OSError):
        found = re.search(rb"^oom_kill (\d+)", Path("/proc/vmstat").read_bytes(), re.MULTILINE)
        if found:
            return int(found[1])
    return None


def _free_in_cgroups(pid: int, total: int) -> Iterator[int]:
    """Yield what is free in the process's cgroup and in each above it, where that has a limit under `total`."""
    groups = _cgroups_of(pid)
    if groups is None:
        return
    if _V1.controller in groups:
        version = _V1
    else:
        version = _V2

    own_group = Path(groups.get(version.controller, "").lstrip("/"))
    for group in (own_group, *own_group.parents):
        folder = CGROUPS / version.controller / group
        with suppress(OSError, ValueError):  # A group with no limit has the word `max` there.
            limit = int((folder / version.limit_file).read_bytes())
            if limit < total:
                yield limit - _used_in(folder, version)


def _cgroups_of(pid: int) -> dict[str, str] | None:
    """Return the process's group for each controller, if the system has cgroups."""
    try:
        lines = Path(f"/proc/{pid}/cgroup").read_text().splitlines()
    except OSError:
        return None
    groups = {}
    for line in lines:
        _, controller, group = line.split(":", 2)
        groups[controller] = group
    return groups


def _used_in(folder: Path, version: _CgroupVersion) -> int:
    """Return a group's use less its cached files, which the kernel drops before it kills."""
    statistics = (folder / "memory.stat").read_text()
    cached = sum(map(int, re.findall(version.cached_files, statistics, re.MULTILINE)))
    return int((folder / version.usage_file).read_bytes()) - cached
