"""A job that holds GPUs and has given none of them any work for long."""

from dataclasses import dataclass

from runtend.detect.findings import Finding, strength
from runtend.detect.jobs import kinds
from runtend.detect.jobs.rules.rule import JobRule, JobView
from runtend.protocol.events import Seconds
from runtend.protocol.sample_text import activity
from runtend.protocol.samples import Sample
from runtend.text.display import duration, size

IDLE_S = 1200  # Past the tokenising or compiling that often follows the loading of a model.
HELD_BYTES = 1 << 30  # Merely importing a framework can take several hundred MB.


@dataclass
class IdleGpu(JobRule):
    NAME = "idle_gpu"
    FINDS = "a job that holds GPUs and leaves them idle"
    EXPECTS_PROGRESS = True

    since: Seconds | None = None

    def read_sample(self, sample: Sample, now: Seconds) -> None:
        if any(gpu.percent for gpu in sample.gpus) or all(gpu.memory < HELD_BYTES for gpu in sample.gpus):
            self.since = None
        elif self.since is None:
            self.since = now

    def findings(self, job: JobView) -> list[Finding]:
        if self.since is None or not (sample := job.current_sample):
            return []
        idle_s = job.clock - self.since
        allowed_s = max(IDLE_S, job.spec.quiet_for_s or 0)
        if 2 * idle_s < allowed_s:
            return []
        held = f"{size(sum(gpu.memory for gpu in sample.gpus))} on GPU {', '.join(str(g.index) for g in sample.gpus)}"
        summary = f"the job holds {held} and has left it idle for {duration(idle_s)}; {activity(sample)}"
        return [Finding(kinds.GPU_IDLE, strength(idle_s, allowed_s), summary, job.last_lines(3), self.since)]
