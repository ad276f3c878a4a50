"""Reads the file to which Claude Code has a command write. It deletes that file as soon as the command has ended."""

import os
import sys
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

from runtend.hosts.sidecar.reports import NewOutput

READ_BYTES = 16 * 1024 * 1024


class JobOutputs:
    def __init__(self) -> None:
        self.paths: dict[str, Path] = {}  # By job.
        self._held: dict[str, BinaryIO] = {}  # An open file still gives a job's last words once it is deleted.

    def read(self, job: str, cursor: int) -> NewOutput:
        """Return the job's start at first. After that, the middle of a flood gives way to its newest part."""
        try:
            file = self._held.get(job) or self.paths[job].open("rb")
        except OSError:
            return NewOutput("", cursor)
        self._held[job] = file

        start = cursor
        if cursor:
            start = max(file.seek(0, os.SEEK_END) - READ_BYTES, cursor)
        file.seek(start)
        data = file.read(min(max(os.fstat(file.fileno()).st_size - start, 0), READ_BYTES))
        if sys.platform == "win32":  # There, an open file cannot be deleted.
            self._held.pop(job).close()

        # The link decodes, so that a character that is split between two reads stays whole.
        text = data.decode(errors="surrogateescape")
        skipped = start - cursor
        return NewOutput(text, next=start + len(data), lost=skipped or None)

    def hold_only(self, jobs: Collection[str]) -> None:
        for job in self._held.keys() - set(jobs):
            self._held.pop(job).close()
