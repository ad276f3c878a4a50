"""Which of a home's folders is this machine's.

A folder keeps the host name that it was first given, because running processes hold its path. A file in it says whose
it is. The host name alone will not do, as a laptop's changes with its network. Nor will the machine's id: cluster
nodes and containers have their image's, or none.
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
        name = socket.gethostname()
        (mount_point, file_system) = mount_of(home)
        local = file_system in LOCAL_FILE_SYSTEMS
        if sys.platform == "darwin" and local:
            # Reading a Mac's id would cost every command a run of `ioreg`.
            return cls(Identity("the Mac that has this disk", name), alone=True)
        if mount_point != "/" and any(map(os.path.exists, CONTAINER_MARKS)):
            return cls(Identity("", name), alone=False)  # A volume outlives its container's id.
        identity = Identity(machine_id(), name)
        return cls(identity, alone=bool(identity.id) and local and not _serves_nfs())

    def folder_in(self, machines: Path) -> Path:
        """It need not exist yet."""
        named = machines / self.identity.name
        # A Mac's id is its hardware's, which no copy of a disk shares.
        any_name = self.alone or (sys.platform == "darwin" and bool(self.identity.id))
        if any_name:
            others = sorted(filter(Path.is_dir, machines.glob("*")))
        else:
            others = []
        spare = machines / f"{self.identity.name}-{self.identity.id[:8]}"
        owners = {folder: _owner(folder) for folder in (named, spare, *others)}
        for folder, owner in owners.items():
            if owner and self._is(owner, any_name=any_name):
                return folder
        # Folders from before there were owners: one with a monitor's data, this name's, or the latest.
        unowned = [folder for folder, owner in owners.items() if not owner and folder.is_dir()]
        ours = [f for f in unowned if f == named or (self.alone and not _runs_elsewhere(f / "monitor"))]
        if owners[named]:
            fresh = spare
        else:
            fresh = named
        return max(ours, key=lambda f: (bool(_last_start(f)), f == named, _last_start(f)), default=fresh)

    def _is(self, owner: Identity, *, any_name: bool) -> bool:
        if owner.name == self.identity.name:
            return owner.id == self.identity.id or not (owner.id and self.identity.id)
        return any_name and owner.id == self.identity.id


@cache
def machine_id() -> str:
    import machineid

    try:
        return hashlib.sha256(f"runtend {machineid.id()}".encode()).hexdigest()[:16]
    except (machineid.MachineIdNotFound, OSError, ValueError):
        return ""


def mount_of(path: Path) -> tuple[str, str]:
    """Its mount point and kind of file system."""
    real = Path(os.path.realpath(path))
    with suppress(OSError, StopIteration):
        mounts = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
        point = next(str(folder) for folder in (real, *real.parents) if str(folder) in mounts)
        return point, mounts[point]
    return "", ""


def _serves_nfs() -> bool:
    """To a file server, the home that all its nodes share is on a local disk."""
    with suppress(OSError):
        return NFS_EXPORTS.stat().st_size > 0
    return False


def _owner(folder: Path) -> Identity | None:
    with suppress(OSError, ValueError, TypeError):
        return Identity(**json.loads((folder / OWNER_FILE).read_bytes()))
    return None


def _last_start(folder: Path) -> float:
    """Of its monitor. 0 if it never had one."""
    with suppress(OSError):
        return (folder / "monitor" / "monitor.json").stat().st_mtime
    return 0


def _runs_elsewhere(monitor: Path) -> bool:
    """Whether it is locked by a process that is not among ours, such as a container's."""
    from filelock import FileLock, Timeout  # Slow to import, and needed only until a folder has an owner.

    from runtend.system.process import ProcessId

    with suppress(OSError, ValueError, TypeError, KeyError, psutil.Error):
        process = ProcessId(**json.loads((monitor / "monitor.json").read_bytes())["process"])
        try:
            FileLock(monitor / "monitor.lock", blocking=False).acquire().lock.release()
        except Timeout:
            return not process.find()
    return False
