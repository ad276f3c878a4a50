"""The rules for jobs. Each is one file, and one row here."""

from dataclasses import dataclass, field

from runtend.core.jobs.rules.divergence import Divergence
from runtend.core.jobs.rules.failure import Failures
from runtend.core.jobs.rules.hung import Hung
from runtend.core.jobs.rules.idle_gpu import IdleGpu
from runtend.core.jobs.rules.nan_rows import NanRows
from runtend.core.jobs.rules.never_returns import NeverReturns
from runtend.core.jobs.rules.non_finite import NonFinite
from runtend.core.jobs.rules.not_learning import NotLearning
from runtend.core.jobs.rules.prompt import Prompt
from runtend.core.jobs.rules.restart_loop import RestartLoop
from runtend.core.jobs.rules.retry_loop import RetryLoop
from runtend.core.jobs.rules.rule import Rule
from runtend.core.jobs.rules.running_out import RunningOut
from runtend.core.jobs.rules.scheduler import Scheduler
from runtend.core.jobs.rules.side_thread import SideThread
from runtend.core.jobs.rules.silence import Silence
from runtend.core.jobs.rules.skipped_steps import SkippedSteps
from runtend.core.jobs.rules.slowdown import Slowdown
from runtend.core.jobs.rules.stall import Stall
from runtend.core.jobs.rules.time_step import TimeStep
from runtend.core.jobs.rules.zero_loss import ZeroLoss
from runtend.core.jobs.rules.zero_rate import ZeroRate


@dataclass
class Rules:
    non_finite: NonFinite = field(default_factory=NonFinite)
    nan_rows: NanRows = field(default_factory=NanRows)
    divergence: Divergence = field(default_factory=Divergence)
    zero_loss: ZeroLoss = field(default_factory=ZeroLoss)
    not_learning: NotLearning = field(default_factory=NotLearning)
    skipped_steps: SkippedSteps = field(default_factory=SkippedSteps)
    failure: Failures = field(default_factory=Failures)
    prompt: Prompt = field(default_factory=Prompt)
    hung: Hung = field(default_factory=Hung)
    never_returns: NeverReturns = field(default_factory=NeverReturns)
    retry_loop: RetryLoop = field(default_factory=RetryLoop)
    zero_rate: ZeroRate = field(default_factory=ZeroRate)
    time_step: TimeStep = field(default_factory=TimeStep)
    stall: Stall = field(default_factory=Stall)
    side_thread: SideThread = field(default_factory=SideThread)
    restart_loop: RestartLoop = field(default_factory=RestartLoop)
    slowdown: Slowdown = field(default_factory=Slowdown)
    scheduler: Scheduler = field(default_factory=Scheduler)
    running_out: RunningOut = field(default_factory=RunningOut)
    idle_gpu: IdleGpu = field(default_factory=IdleGpu)
    silence: Silence = field(default_factory=Silence)

    def by_name(self) -> dict[str, Rule]:
        return vars(self)
