"""Metric files under a job's folder that are closed between writes, and whether it is this job that writes them."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import psutil

from runtend.link.processes.marks import command_line
from runtend.link.processes.meter import Meter
from runtend.link.processes.written import may_hold_metrics
from runtend.link.reading.tensorboard import writer_of
from runtend.system.process import PSUTIL_ERRORS, started_at

MAX_ENTRIES = 1000  # Of one search. The folders that changed last are searched first.
MAX_IN_FOLDER = 200  # Only a data set has more.
MAX_DEPTH = 5
GROWTHS = 3  # Before a file is taken for the job's. One that follows another at once counts twice.
_NOT_OUTPUT = ("node_modules", "site-packages", "__pycache__", "venv", "target")
_SHELLS = ("bash", "zsh", "fish", "sh", "dash", "nu", "pwsh", "pwsh.exe", "powershell.exe", "cmd.exe")


@dataclass(frozen=True)
class Neighbour:
    """A process that is not the job's."""

    process: psutil.Process
    cwd: Path
    words: list[str]

    def may_write(self, path: str) -> bool:
        if self.cwd != self.cwd.parent and Path(path).is_relative_to(self.cwd):
            return True
        return any(str(Path(path).parent) in word for word in self.words)


@dataclass
class Candidate:
    start: int  # What it held before the job wrote to it.
    size: int
    rivals: set[psutil.Process] = field(default_factory=set)  # Others that may have written its latest part.
    cleared: set[psutil.Process] = field(default_factory=set)  # Those that wrote nothing while it grew.
    growths: int = 0  # In a row, that the job can have caused.
    just_grew: bool = False


class Folder:
    """Two jobs often share a folder, and one's NaN must not be told of the other."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._candidates: dict[str, Candidate] = {}
        self._done: dict[psutil.Process, float] = {}  # How much each rival had written, before the last search.
        self.written = 0  # By the job, since the last search.
        self.began = 0.0
        with suppress(*PSUTIL_ERRORS):
            if root := meter.tree.root.find():
                self.began = started_at(root)

    def search(self, is_undecided: Callable[[str], bool]) -> Iterator[tuple[str, int]]:
        """The files that are now known to be the job's, each with where its part begins."""
        known = self._candidates
        self._candidates = {}
        # Read before the sizes, so that a write between the two cannot clear its writer.
        done = {rival: _activity(rival) for rival in set().union(*(file.rivals for file in known.values()))}
        neighbours = cache(lambda: list(self._neighbours()))
        for entry in _walk(self._meter.folders):
            with suppress(OSError):
                status = entry.stat()
                if status.st_mtime < self.began:
                    old = status.st_size
                else:
                    old = 0
                file = self._candidates[entry.path] = known.get(entry.path) or Candidate(old, old)
                grown = status.st_size - file.size
                file.size = status.st_size
                if grown < 0:
                    file.start = 0
                    file.growths = 0
                    grown = status.st_size
                if grown and is_undecided(entry.path) and self._is_ours(entry.path, file, grown, neighbours):
                    yield entry.path, file.start
                file.just_grew = bool(grown)
        self._done = done
        self.written = 0

    def _is_ours(self, path: str, file: Candidate, grown: int, neighbours: Callable[[], list[Neighbour]]) -> bool:
        members = list(self._meter.tree.members.values())
        if (writer := writer_of(Path(path).name)) in self._meter.tree.members:
            return True
        others = [other for other in neighbours() if other.may_write(path)]
        # In a sandbox the job has other ids than we see, so only a neighbour's proves anything.
        if any(other.process.pid == writer for other in others):
            return False
        file.cleared |= {rival for rival in file.rivals if 0 <= _activity(rival) == self._done.get(rival)}
        file.cleared &= (present := {other.process for other in others})
        has_ended = bool(file.rivals - present)
        file.rivals = {rival for rival in present - file.cleared if _written(rival) >= grown}
        growths = file.growths + 1 + file.just_grew
        file.growths = 0
        if has_ended:  # The last words of a rival, and all that it wrote before.
            file.start = file.size
            return False
        if grown == file.size:
            written = sum(member.usage.written for member in members)
        else:
            written = self.written
        if not psutil.MACOS and 2 * written < grown:  # Halved, since the two are not read at the same moment.
            return False
        ours = " ".join(word for member in members[:20] for word in _words(member.process))
        theirs = " ".join(word for other in others if other.process in file.rivals for word in other.words[1:])
        # Its name or its folder's is on our command line alone, as with `--output-dir runs/b`.
        if any(len(part) > 3 and part in ours and part not in theirs for part in _parts(path)):
            return True
        # A short command may have come and gone between two searches, unless this is about all that the job wrote.
        file.growths = growths
        return not file.rivals and (growths >= GROWTHS or grown <= self.written <= 1.2 * grown)

    def _neighbours(self) -> Iterator[Neighbour]:
        hosts = {os.getpid()}
        with suppress(*PSUTIL_ERRORS):
            if root := self._meter.tree.root.find():
                hosts.update(parent.pid for parent in root.parents())
        for pid in set(self._meter.tree.outsiders()) - hosts:
            with suppress(*PSUTIL_ERRORS):
                words = (process := psutil.Process(pid)).cmdline()
                if process.ppid() == self._meter.tree.relay:
                    continue
                # Neither a kernel thread, nor a shell at its prompt.
                if words and not (process.name() in _SHELLS and all(word.startswith("-") for word in words[1:])):
                    yield Neighbour(process, Path(process.cwd()), words)


def _activity(process: psutil.Process) -> float:
    """A number that changes whenever the process writes. Negative if it has gone."""
    with suppress(*PSUTIL_ERRORS):
        if psutil.MACOS:
            return sum(process.num_ctx_switches())
        return process.io_counters().write_count
    return -1


def _written(process: psutil.Process) -> float:
    """Bytes in all its life. The `sleep` with which an agent waits has written none."""
    with suppress(*PSUTIL_ERRORS):
        if psutil.LINUX:
            return process.io_counters().write_chars
    return math.inf


def _words(process: psutil.Process) -> list[str]:
    return command_line(process)[1:]


def _parts(path: str) -> list[str]:
    return [Path(path).name, Path(path).parent.name]


def _walk(folders: list[str]) -> Iterator[os.DirEntry[str]]:
    # Under a home folder, macOS would ask the person for leave to enter Documents and Desktop.
    pending = deque((folder, MAX_DEPTH if Path.home().is_relative_to(folder) else 0) for folder in folders)
    left = MAX_ENTRIES
    seen = set()
    while pending and left > 0:
        folder, depth = pending.popleft()
        if folder in seen:
            continue
        seen.add(folder)
        inner = []
        with suppress(OSError), os.scandir(folder) as entries:
            for _, entry in zip(range(MAX_IN_FOLDER), entries, strict=False):
                left -= 1
                if entry.is_file(follow_symlinks=False) and may_hold_metrics(entry.name):
                    yield entry
                elif depth < MAX_DEPTH and entry.is_dir(follow_symlinks=False) and not _is_skipped(entry.name):
                    inner.append((entry.stat().st_mtime, entry.path))
        # The one that changed last is searched to its end before the rest.
        latest_first = [(path, depth + 1) for _, path in sorted(inner, reverse=True)]
        pending.extendleft(latest_first[:1])
        pending.extend(latest_first[1:])


def _is_skipped(name: str) -> bool:
    return name.startswith(".") or name in _NOT_OUTPUT
