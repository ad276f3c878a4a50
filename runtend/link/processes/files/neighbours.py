"""The processes beside a job that may be the ones who write a file."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from runtend.link.processes.tree import Tree
from runtend.system.process import PSUTIL_ERRORS

_SHELLS = ("bash", "zsh", "fish", "sh", "dash", "nu", "pwsh", "pwsh.exe", "powershell.exe", "cmd.exe")


@dataclass(frozen=True)
class Neighbour:
    """A process that is not the job's."""

    process: psutil.Process
    cwd: Path
    words: list[str]

    def may_write(self, path: str) -> bool:
        """Return whether it works in a folder above the file, or names the file's folder on its command line."""
        works_at_the_root = self.cwd == self.cwd.parent
        if not works_at_the_root and Path(path).is_relative_to(self.cwd):
            return True
        folder = str(Path(path).parent)
        return any(folder in word for word in self.words)


def find_neighbours(tree: Tree) -> list[Neighbour]:
    """Return the other processes, without ours and without those that started the job."""
    neighbours = []
    for pid in set(tree.outsiders()) - _hosts(tree):
        with suppress(*PSUTIL_ERRORS):
            process = psutil.Process(pid)
            words = process.cmdline()
            is_kernel_thread = not words
            is_ours = process.ppid() == tree.relay
            if not (is_kernel_thread or is_ours or _is_shell_at_its_prompt(process, words)):
                neighbours.append(Neighbour(process, Path(process.cwd()), words))
    return neighbours


def write_activity(process: psutil.Process) -> int | None:
    """Return a number that changes whenever the process writes, or `None` if it cannot be read."""
    with suppress(*PSUTIL_ERRORS):
        if psutil.MACOS:  # It does not count writes, but a process that has not run has not written.
            return sum(process.num_ctx_switches())
        return process.io_counters().write_count
    return None


def may_have_written(process: psutil.Process, size: int) -> bool:
    """Return whether it has written so many bytes in all its life. The `sleep` with which an agent waits has not."""
    written: float = math.inf
    if psutil.LINUX:
        with suppress(*PSUTIL_ERRORS):
            written = process.io_counters().write_chars
    return written >= size


def _hosts(tree: Tree) -> set[int]:
    hosts = {os.getpid()}
    with suppress(*PSUTIL_ERRORS):
        root = tree.root.find()
        if root:
            hosts.update(parent.pid for parent in root.parents())
    return hosts


def _is_shell_at_its_prompt(process: psutil.Process, words: list[str]) -> bool:
    has_only_options = all(word.startswith("-") for word in words[1:])
    return process.name() in _SHELLS and has_only_options
