"""Finds a job that holds GPUs and has given none of them any work for a long time.

Nobody else can use that memory, and the job may be computing on the CPU by mistake, at a fraction of its speed.

Example: a script loads a 14 GB model onto GPU 0, and then every sample for 20 minutes shows that GPU 0% busy.
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.rules.rule import FEW_LINES, JobRule, JobView, allowed_quiet_s
from runtend.protocol.events import Seconds
from runtend.protocol.samples import Sample
from runtend.protocol.wording.sample import activity
from runtend.text.display import duration, size

IDLE_S = 1200  # This outlasts the tokenising or compiling that often follows the loading of a model.
HELD_BYTES = 1 << 30  # Merely importing a framework can take several hundred MB.


@dataclass
class IdleGpu(JobRule):
    NAME = "idle_gpu"
    FINDS = "a job that holds GPUs and leaves them idle"
    EXPECTS_PROGRESS = True

    since: Seconds | None = None

    def read_sample(self, sample: Sample, now: Seconds) -> None:
        holds_one = any(gpu.memory >= HELD_BYTES for gpu in sample.gpus)
        uses_one = any(gpu.percent for gpu in sample.gpus)
        if uses_one or not holds_one:
            self.since = None
        elif self.since is None:
            self.since = now

    def findings(self, job: JobView) -> list[Finding]:
        if self.since is None:
            return []
        sample = job.current_sample
        idle_s = job.clock - self.since
        allowed_s = max(IDLE_S, allowed_quiet_s(job))
        if not sample or idle_s < allowed_s / 2:
            return []

        held = size(sum(gpu.memory for gpu in sample.gpus))
        gpus = ", ".join(str(gpu.index) for gpu in sample.gpus)
        summary = f"the job holds {held} on GPU {gpus} and has left it idle for {duration(idle_s)}; {activity(sample)}"
        return [Finding(kinds.GPU_IDLE, strength(idle_s, allowed_s), summary, job.last_lines(FEW_LINES), self.since)]
