"""Which of a home's folders is this machine's.

A folder keeps the host name that it was first given, because running processes hold its path. A file in it names its
owner by machine id and host name. Neither will do alone: a laptop's name changes with its network, and cluster nodes
and containers have their image's id, or none. So there are two cases:

- On a Mac, and in a home that no other machine can reach, the id is enough, and the name may change.
- Anywhere else, both must match.
"""

import hashlib
import json
import os
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

OWNER_FILE = "owner.json"
LOCAL_FILE_SYSTEMS = {
    "apfs",
    "hfs",
    "ext2",
    "ext3",
    "ext4",
    "xfs",
    "btrfs",
    "zfs",
    "f2fs",
    "bcachefs",
    "ecryptfs",
    "tmpfs",
    "overlay",
    "NTFS",
}
CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io", "/.singularity.d")
NFS_EXPORTS = Path("/var/lib/nfs/etab")
MACS_OWN_DISK = "the Mac that has this disk"


@dataclass(frozen=True)
class Identity:
    id: str  # Empty where there is none to rely on.
    name: str


@dataclass(frozen=True)
class ThisMachine:
    identity: Identity
    alone: bool  # No other machine can reach the home, so another host name there is a former name of this one.

    @classmethod
    def seen_from(cls, home: Path) -> "ThisMachine":
        mount_point, file_system = mount_of(home)
        on_own_disk = file_system in LOCAL_FILE_SYSTEMS
        identity = Identity(_lasting_id(mount_point, on_own_disk), socket.gethostname())
        return cls(identity, alone=bool(identity.id) and on_own_disk and not _serves_nfs())

    def folder_in(self, machines: Path) -> Path:
        """Return this machine's folder, which need not exist yet."""
        named = machines / self.identity.name
        spare = machines / f"{self.identity.name}-{self.identity.id[:8]}"  # Another machine may have our name.
        folders = [named, spare]
        if self._may_be_renamed:
            folders += sorted(path for path in machines.glob("*") if path.is_dir())

        for folder in folders:
            if self._owns(folder):
                return folder
        adopted = self._adoptable(folders, named)
        if adopted:
            return adopted
        if _owner(named):
            return spare
        return named

    @property
    def _may_be_renamed(self) -> bool:
        has_a_macs_id = sys.platform == "darwin" and bool(self.identity.id)  # No copy of a disk shares that.
        return self.alone or has_a_macs_id

    def _owns(self, folder: Path) -> bool:
        owner = _owner(folder)
        if not owner:
            return False
        if not (owner.id and self.identity.id):
            return owner.name == self.identity.name
        if self._may_be_renamed:
            return owner.id == self.identity.id
        return owner == self.identity

    def _adoptable(self, folders: list[Path], named: Path) -> Path | None:
        """Return a folder that the first release left with no owner. It prefers data, then this name, then recency."""
        if not self.alone:
            folders = [named]
        unowned = [folder for folder in folders if folder.is_dir() and not _owner(folder)]

        def preference(folder: Path) -> tuple[bool, bool, float]:
            started = _last_start(folder)
            return started > 0, folder == named, started

        return max(unowned, key=preference, default=None)


def _lasting_id(mount_point: str, on_own_disk: bool) -> str:
    """Return an id that lasts as long as the home does, or an empty one."""
    if sys.platform == "darwin" and on_own_disk:
        return MACS_OWN_DISK  # To read a Mac's id would cost every command a run of `ioreg`.
    in_a_container = any(map(os.path.exists, CONTAINER_MARKS))
    if in_a_container and mount_point != "/":
        return ""  # A volume outlives its container's id.
    return machine_id()


@cache
def machine_id() -> str:
    import machineid

    try:
        return hashlib.sha256(f"runtend {machineid.id()}".encode()).hexdigest()[:16]
    except (machineid.MachineIdNotFound, OSError, ValueError):
        return ""


def mount_of(path: Path) -> tuple[str, str]:
    """Return the path's mount point and its kind of file system. Both are empty if they cannot be found."""
    real = Path(os.path.realpath(path))
    with suppress(OSError):
        mounts = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
        for folder in (real, *real.parents):
            if str(folder) in mounts:
                return str(folder), mounts[str(folder)]
    return "", ""


def _serves_nfs() -> bool:
    """Return whether this is a file server, to which the home that all its nodes share is on a local disk."""
    with suppress(OSError):
        return NFS_EXPORTS.stat().st_size > 0
    return False


def _owner(folder: Path) -> Identity | None:
    with suppress(OSError, ValueError, TypeError):
        return Identity(**json.loads((folder / OWNER_FILE).read_bytes()))
    return None


def _last_start(folder: Path) -> float:
    """Return when the folder's monitor last started, or 0 if it never had one."""
    with suppress(OSError):
        return (folder / "monitor" / "monitor.json").stat().st_mtime
    return 0
