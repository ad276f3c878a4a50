"""Finds the metric files under a job's folder that are closed between writes, and so are never seen open.

Two jobs often share a folder, and one's NaN must not be told of the other. So a file that grows counts as the job's
only when something names the job as its writer, or when every other process that could have written it is ruled out.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import psutil

from runtend.link.processes.files.neighbours import Neighbour, find_neighbours, may_have_written, write_activity
from runtend.link.processes.files.walk import metric_files
from runtend.link.processes.marks import command_line
from runtend.link.processes.meter import ProcessMeter
from runtend.link.reading.tensorboard import writer_of
from runtend.system.process import PSUTIL_ERRORS, started_at

ENOUGH_EVIDENCE = 3  # Each growth that the job can have caused counts one, or two if the last search saw one too.
NEARLY_ALL = 1.2  # The job has written little else if its writes come to at most this many times a file's growth.
MAX_COMMAND_LINES = 20
SHORTEST_TELLING_NAME = 4


@dataclass
class MetricFile:
    """A file that may turn out to be the job's."""

    start: int  # The job's own part of it begins here.
    size: int
    rivals: set[psutil.Process] = field(default_factory=set)  # Others that may have written its latest part.
    cleared: set[psutil.Process] = field(default_factory=set)  # Others that wrote nothing while it grew.
    evidence: int = 0
    just_grew: bool = False

    def grow_to(self, size: int) -> int:
        """Note its new size, and return how many bytes are new. If it has shrunk, it was rewritten and all are."""
        grown = size - self.size
        self.size = size
        if grown >= 0:
            return grown
        self.start = 0
        self.evidence = 0
        return size


class FolderSearch:
    def __init__(self, meter: ProcessMeter) -> None:
        self._meter = meter
        self._files: dict[str, MetricFile] = {}
        self._activity_before: dict[psutil.Process, int | None] = {}  # Each rival's, as the last search began.
        self.written = 0  # The bytes that the job has written since the last search.
        self.job_began = 0.0
        with suppress(*PSUTIL_ERRORS):
            root = meter.tree.root.find()
            if root:
                self.job_began = started_at(root)

    def search(self, is_undecided: Callable[[str], bool]) -> Iterator[tuple[str, int]]:
        """Yield the files that are now known to be the job's, each with the offset at which its part begins."""
        # This is read before the sizes, so that a write between the two cannot clear its writer.
        activity = self._activity_of_rivals()
        neighbours = cache(partial(find_neighbours, self._meter.tree))  # Most searches never need them.
        known = self._files
        self._files = {}
        for entry in metric_files(self._meter.folders):
            with suppress(OSError):
                status = entry.stat()
                file = known.get(entry.path) or self._new_file(status)
                self._files[entry.path] = file
                grown = file.grow_to(status.st_size)
                if grown and is_undecided(entry.path) and self._is_the_jobs(entry.path, file, grown, neighbours):
                    yield entry.path, file.start
                file.just_grew = grown > 0
        self._activity_before = activity
        self.written = 0

    def _activity_of_rivals(self) -> dict[psutil.Process, int | None]:
        rivals = set()
        for file in self._files.values():
            rivals |= file.rivals
        return {rival: write_activity(rival) for rival in rivals}

    def _new_file(self, status: os.stat_result) -> MetricFile:
        if status.st_mtime < self.job_began:
            return MetricFile(start=status.st_size, size=status.st_size)
        return MetricFile(start=0, size=0)

    def _is_the_jobs(self, path: str, file: MetricFile, grown: int, neighbours: Callable[[], list[Neighbour]]) -> bool:
        """Weigh what this growth shows of the file's writer, and return whether that is now known to be the job."""
        named_writer = writer_of(Path(path).name)
        if named_writer in self._meter.tree.members:
            return True
        others = [other for other in neighbours() if other.may_write(path)]
        # In a sandbox the job has other ids than we see, so only a neighbour's id rules the job out.
        if any(other.process.pid == named_writer for other in others):
            return False

        present = {other.process for other in others}
        rival_has_ended = bool(file.rivals - present)
        self._update_rivals(file, present, grown)
        if rival_has_ended:  # These may be its last lines, so nothing up to here is the job's.
            file.start = file.size
            file.evidence = 0
            return False
        if not self._job_wrote_enough(file, grown):
            file.evidence = 0
            return False

        rivals = [other for other in others if other.process in file.rivals]
        if self._only_the_job_names(path, rivals):
            file.evidence = 0
            return True
        return self._add_evidence(file, grown)

    def _update_rivals(self, file: MetricFile, present: set[psutil.Process], grown: int) -> None:
        for rival in file.rivals:
            activity = write_activity(rival)
            if activity is not None and activity == self._activity_before.get(rival):
                file.cleared.add(rival)
        file.cleared &= present
        file.rivals = {rival for rival in present - file.cleared if may_have_written(rival, grown)}

    def _job_wrote_enough(self, file: MetricFile, grown: int) -> bool:
        if psutil.MACOS:  # It does not count what a process writes.
            return True
        if grown == file.size:  # The file is new to us, so the job has had its whole life to write it.
            written = sum(member.usage.written for member in self._meter.tree.members.values())
        else:
            written = self.written
        return written >= grown / 2  # The two are not read at the same moment, so half will do.

    def _only_the_job_names(self, path: str, rivals: list[Neighbour]) -> bool:
        """Return whether the file or its folder is on the job's command line alone, as in `--output-dir runs/b`."""
        members = list(self._meter.tree.members.values())[:MAX_COMMAND_LINES]
        ours = _arguments([command_line(member.process) for member in members])
        theirs = _arguments([rival.words for rival in rivals])
        names = (Path(path).name, Path(path).parent.name)
        return any(len(name) >= SHORTEST_TELLING_NAME and name in ours and name not in theirs for name in names)

    def _add_evidence(self, file: MetricFile, grown: int) -> bool:
        """Count a growth that the job can have caused, and return whether that settles it."""
        if file.just_grew:
            file.evidence += 2
        else:
            file.evidence += 1
        if file.rivals:
            return False
        # A short command may have come and gone between two searches, so one growth alone rarely proves anything.
        is_all_the_job_wrote = grown <= self.written <= NEARLY_ALL * grown
        return is_all_the_job_wrote or file.evidence >= ENOUGH_EVIDENCE


def _arguments(command_lines: list[list[str]]) -> str:
    words = []
    for line in command_lines:
        words += line[1:]
    return " ".join(words)
