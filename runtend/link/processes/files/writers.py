"""Which of a job's processes write the job's own lines, and which write lines that tell of something else."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from runtend.link.processes.files.open_files import STDERR, STDOUT, OpenFile
from runtend.link.processes.marks import command_line
from runtend.link.processes.meter import ProcessMeter
from runtend.link.processes.proc import target
from runtend.link.processes.taps import is_tap
from runtend.link.processes.tree import Member, Tree
from runtend.text.commands import may_be_a_test_runner

MAX_ASKED = 20
_COPIER = re.compile(
    r"(?i)(?:cp|mv|dd|scp|sftp|rsync|rclone|(?:bsd|g)?tar|unzip|7z|(?:g|b)(?:un)?zip2?|(?:un)?(?:xz|zstd)|git(?:-lfs)?"
    r"|curl|wget|aria2c|aws|s5cmd|gsutil|azcopy|dvc|hf|huggingface-cli|robocopy|xcopy)(?:\.exe)?"
)


def own_open_files(meter: ProcessMeter, *, output_is_read: bool) -> Iterator[OpenFile]:
    """Yield the job's open files, without copies and without what its tests write."""
    under_test: set[int] = set()
    for member in list(meter.tree.members.values()):
        files = meter.open_files.get(member.pid, [])
        if member.parent in under_test:  # Tests log failures on purpose.
            under_test.add(member.pid)
        elif _copies_files(member):
            yield from (file for file in files if file.descriptor == STDERR)
        elif _runs_tests(member):
            under_test.add(member.pid)
            yield from (file for file in files if file.descriptor in (STDOUT, STDERR))
        elif not (output_is_read and _tees_the_output(member, meter.tree)):
            yield from (file for file in files if not is_tap(file.path))


def copies_or_tests(tree: Tree) -> bool:
    """Return whether the job is copying files or running tests, so that a file that grows may not tell of the job."""
    members = list(tree.members.values())[:MAX_ASKED]
    return any(_copies_files(member) or _runs_tests(member) for member in members)


def _copies_files(member: Member) -> bool:
    return bool(_COPIER.fullmatch(member.name))


def _runs_tests(member: Member) -> bool:
    return may_be_a_test_runner([Path(word).name for word in command_line(member.process)[:3]])


def _tees_the_output(member: Member, tree: Tree) -> bool:
    """Return whether it is a `tee` whose lines also go to the job's own output."""
    if member.name != "tee":
        return False
    if psutil.LINUX:
        with suppress(OSError):
            return target(member.pid, STDOUT) == target(tree.root.pid, STDOUT)
    # Elsewhere it is taken to be if it is the last of its pipeline.
    siblings = [other for other in tree.members.values() if other.parent == member.parent]
    return all(other.pid <= member.pid for other in siblings)
