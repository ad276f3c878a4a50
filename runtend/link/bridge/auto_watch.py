"""When a host's job is watched although nobody asked."""

import math
import re
from dataclasses import dataclass

from runtend.detect.jobs.endless import why_endless
from runtend.link.bridge.job_process import find_root, is_watched_inside
from runtend.link.bridge.protocol import HostJob
from runtend.link.processes.meter import Meter
from runtend.link.processes.tree import Tree
from runtend.protocol.events import Timestamp
from runtend.protocol.hangs import INPUT, main_wait
from runtend.protocol.settings import AutoWatchSettings
from runtend.text.commands import does_work, is_service
from runtend.text.secrets import Redactor

SHELLS = ("bash", "pwsh")
FIRST_LOOK_S = 3
LOOK_AGAIN_S = 1.5


@dataclass
class Candidate:
    is_rerun: bool = False  # Of a command that has been in trouble in this session.
    not_before: Timestamp = 0
    meter: Meter | None = None

    def is_due(self, job: HostJob, settings: AutoWatchSettings, now: Timestamp) -> bool:
        """A foreground command that may never return is watched sooner, to tell that while the agent still waits."""
        age_s = now - job.started_at
        # Only its watch can tell whether the fix has worked.
        if self.is_rerun:
            after_s = 0
        else:
            after_s = settings.after_s
        if job.foreground:
            first_look_s = min(FIRST_LOOK_S, after_s)
        else:
            first_look_s = after_s
        if now < self.not_before or age_s < first_look_s:
            return False
        if job.kind not in SHELLS or any(re.search(pattern, job.command) for pattern in settings.ignore):
            self.not_before = math.inf
            return False
        self.not_before = now + LOOK_AGAIN_S
        due = age_s >= after_s and does_work(job.command)
        return (due or (job.foreground and self._may_never_return(job, now))) and not is_watched_inside(job)

    def _may_never_return(self, job: HostJob, now: Timestamp) -> bool:
        if is_service(job.command):
            return True
        if not self.meter:
            if root := find_root(job):
                self.meter = Meter(Tree(root, job.mark), Redactor())
            else:
                self.meter = None
            if self.meter:
                self.meter.sample(now, quiet=True)
            return False
        sample = self.meter.sample(now, quiet=True)
        kinds = {wait.on for process in sample.processes for wait in process.waits}
        at_prompt = kinds == {"unknown"} or bool((found := main_wait(sample)) and found[1].on in INPUT)
        return at_prompt or why_endless(job.command, sample) is not None
