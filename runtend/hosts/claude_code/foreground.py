"""Finds Claude Code's foreground commands. It tells nobody of them, but each is its child and writes to a file."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from runtend.hosts.transcripts.reader import OpenCall
from runtend.link.bridge.job_process import output_files
from runtend.link.bridge.protocol import HostJob
from runtend.protocol.events import Timestamp
from runtend.system.process import PSUTIL_ERRORS, started_at
from runtend.text.shell import without_quoting

LOOK_EVERY_S = 1  # The first look waits as long, so that a short command costs nothing.
TRANSCRIPT_LAG_S = 5  # A command may start this long before its call is written.
_claimed_files: set[str] = set()  # Subagents share one process with their parent, and may run the same command.


class Foreground:
    def __init__(self) -> None:
        self.jobs: dict[str, str] = {}  # By call.
        self._first_seen: dict[str, Timestamp] = {}  # By call.
        self._looked_at = 0.0

    def find(self, calls: dict[str, OpenCall]) -> list[HostJob]:
        """Return a job for each of the open calls whose command is newly found to be running."""
        now = time.time()
        self.jobs = {name: job for name, job in self.jobs.items() if name in calls}
        commands = {name: call for name, call in calls.items() if call.tool == "Bash"}
        self._first_seen = {name: self._first_seen.get(name, now) for name in commands}

        wanted = {}
        for name, call in commands.items():
            if name not in self.jobs and now - self._first_seen[name] >= LOOK_EVERY_S:
                wanted[name] = call
        if not wanted or now - self._looked_at < LOOK_EVERY_S:
            return []
        self._looked_at = now

        found = []
        for process in sorted(psutil.Process(os.getppid()).children(), key=lambda child: child.pid):
            with suppress(*PSUTIL_ERRORS):  # It has just ended.
                job = self._claim(process, wanted)
                if job:
                    found.append(job)
        return found

    def _claim(self, process: psutil.Process, wanted: dict[str, OpenCall]) -> HostJob | None:
        """Return the process as a job, if it runs one of these calls."""
        path = next((path for path in output_files(process) if path.endswith(".output")), None)
        if not path or path in _claimed_files:
            return None
        script = without_quoting(process.cmdline()[-1])
        began = started_at(process)

        for name, call in wanted.items():
            made_at = call.made_at or self._first_seen[name]  # A sidecar that starts late sees it long after that.
            is_too_old = began <= made_at - TRANSCRIPT_LAG_S
            if name in self.jobs or is_too_old or not _runs(script, call.given):
                continue
            _claimed_files.add(path)
            self.jobs[name] = Path(path).stem
            return HostJob(
                job=self.jobs[name],
                command=call.given["command"],
                description=call.given.get("description", ""),
                workdir=process.cwd(),
                started_at=began,
                foreground=True,
                path=path,
            )
        return None


def _runs(script: str, given: Any) -> bool:
    """Return whether a shell's script, without its quoting, runs the call's command in the foreground."""
    if not isinstance(given, dict) or given.get("run_in_background"):
        return False
    command = given.get("command")
    if not isinstance(command, str):
        return False
    if "eval" not in script:  # The shell has given way to the program, and its command line has gone.
        return "exec " in command
    # Claude Code quotes the command, and may put a redirection of its own before the first pipe.
    before_pipe = command.partition("|")[0]
    return f"eval{without_quoting(before_pipe)}" in script
