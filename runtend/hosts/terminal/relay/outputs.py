"""Where our own standard output and error lead, and so how the job gets each and how the link sees it."""

import fcntl
import os
import stat
import sys
from contextlib import suppress

from runtend.hosts.terminal.relay.order import STDERR, STDOUT
from runtend.hosts.terminal.relay.outlet import shows_a_lost_reader
from runtend.hosts.terminal.relay.ready import ReadySet
from runtend.system.relayed_job import OutputTarget

_NAMES = {STDOUT: "stdout", STDERR: "stderr"}


def find_outputs() -> list[OutputTarget]:
    """Return those that can be watched. One that is closed, broken or an odd device goes to the job unseen."""
    usable = [descriptor for descriptor in (STDOUT, STDERR) if _is_usable(descriptor)]
    if len(usable) == 2 and os.path.sameopenfile(STDOUT, STDERR):
        found = [_output("output", usable)]  # Two channels to one destination would shuffle the lines.
    else:
        found = [_output(_NAMES[descriptor], [descriptor]) for descriptor in usable]
    return [output for output in found if output]


def has_lost_its_reader(descriptor: int) -> bool:
    return shows_a_lost_reader(descriptor) and bool(ReadySet.among([descriptor], [], 0).readable)


def _is_usable(descriptor: int) -> bool:
    is_writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
    return is_writable and not has_lost_its_reader(descriptor)


def _output(name: str, descriptors: list[int]) -> OutputTarget | None:
    status = os.fstat(descriptors[0])
    if stat.S_ISREG(status.st_mode):
        return _file(name, descriptors, status)
    if os.isatty(descriptors[0]):
        return OutputTarget(name, descriptors, "terminal")
    if stat.S_ISFIFO(status.st_mode):
        return OutputTarget(name, descriptors, "pipe")
    if stat.S_ISSOCK(status.st_mode):  # Node and systemd give a child one in place of a pipe.
        return OutputTarget(name, descriptors, "socket")
    if stat.S_ISCHR(status.st_mode) and status.st_rdev == os.stat(os.devnull).st_rdev:
        return OutputTarget(name, descriptors, "null")
    return None


def _file(name: str, descriptors: list[int], status: os.stat_result) -> OutputTarget:
    """Only the file itself can tell the job that its disk is full, so the job gets it as it is."""
    path, way_in = _paths(descriptors[0])
    return OutputTarget(name, descriptors, "file", path, way_in, status.st_size, [os.dup(each) for each in descriptors])


def _paths(descriptor: int) -> tuple[str, str]:
    """Return the file's path, and one by which the link can open it. On Linux, that works for a deleted file too."""
    with suppress(OSError):
        if sys.platform == "darwin":
            name, _, _ = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")
            path = os.fsdecode(name)
            return path, path
        link = f"/proc/{os.getpid()}/fd/{descriptor}"
        return os.readlink(link), link
    return "", ""
