"""Claude Code's foreground commands. It tells nobody of them, but each is its child and writes to a task's file."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from runtend.hosts.sidecar.host import Event
from runtend.link.bridge.job_process import output_files
from runtend.system.process import PSUTIL_ERRORS, started_at

LOOK_EVERY_S = 1  # Also before the first look, so that a short command costs nothing.
_QUOTING = re.compile(r"""[\s'"\\]+""")
_claimed: set[str] = set()  # Subagents share one process with their parent, and may run the same command.


class Foreground:
    def __init__(self) -> None:
        self.jobs: dict[str, str] = {}  # By call.
        self._asked: dict[str, float] = {}  # When each call was first seen.
        self._looked_at = 0.0

    def find(self, calls: dict[str, tuple[str, Any, int]]) -> list[Event]:
        """`job` events for those that have begun to run."""
        now = time.time()
        self.jobs = {call: job for call, job in self.jobs.items() if call in calls}
        self._asked = {call: self._asked.get(call, now) for call, (tool, _, _) in calls.items() if tool == "Bash"}
        wanted = [call for call, at in self._asked.items() if call not in self.jobs and now - at >= LOOK_EVERY_S]
        if not wanted or now - self._looked_at < LOOK_EVERY_S:
            return []
        self._looked_at = now
        found = []
        for process in sorted(psutil.Process(os.getppid()).children(), key=lambda child: child.pid):
            with suppress(*PSUTIL_ERRORS):
                path = next((path for path in output_files(process) if path.endswith(".output")), None)
                if not path or path in _claimed:
                    continue
                script = _QUOTING.sub("", process.cmdline()[-1])
                began = started_at(process)
                for call in (call for call in wanted if call not in self.jobs and began > self._asked[call] - 5):
                    if _is_run_by(script, given := calls[call][1]):
                        _claimed.add(path)
                        self.jobs[call] = job = Path(path).stem
                        about = {"command": given["command"], "description": given.get("description", "")}
                        where = {"job": job, "path": path, "workdir": process.cwd(), "started_at": began}
                        found.append({"type": "job", "foreground": True} | where | about)
                        break
        return found


def _is_run_by(script: str, given: Any) -> bool:
    if isinstance(given, dict) and not given.get("run_in_background"):
        command = given.get("command")
    else:
        command = None
    if not isinstance(command, str):
        return False
    if "eval" not in script:  # The shell has given way to the program, and its command line has gone.
        return "exec " in command
    # Claude Code quotes the command, and may put a redirection of its own before the first pipe.
    return f"eval{_QUOTING.sub('', command.partition('|')[0])}" in script
