"""A source that samples a job's processes, and tells the monitor what has changed."""

import math
import threading
import time
from collections import deque

from runtend.link.processes.found_files import FoundFiles
from runtend.link.processes.limits import kills_for_memory
from runtend.link.processes.meter import Meter, trimmed, worth_a_stack
from runtend.link.processes.stacks import take_stacks
from runtend.link.reading.intake import Intake
from runtend.protocol.events import Ended, Heartbeat, Seconds
from runtend.protocol.hangs import SILENCE_S, SUSPECT_S, diagnose
from runtend.protocol.samples import IDLE_CORES, RESENT_S, Room, Sample, Stack

# The first samples come sooner, to find the job's files and orphans.
FIRST_S = 0.4
EVERY_S = 5
SHARE_OF_A_CORE = 0.01  # A large tree is sampled less often.
QUIET_S = 2
STACKS_LAST_S = 300
BETWEEN_STEPS = {"sleep", "child", "unknown"}  # A healthy job goes in and out of these waits all day.
KILLED_WITHIN = 3  # Samples. A parent may take a moment to notice that its worker is dead.


class Sampler:
    def __init__(self, intake: Intake, meter: Meter, files: FoundFiles | None, *, stacks: bool) -> None:
        self.taking_stacks: threading.Thread | None = None
        self._intake = intake
        self._meter = meter
        self._files = files
        self._takes_stacks = stacks
        self._sampled_at = intake.now
        self._interval_s = FIRST_S
        self._sent: Sample | None = None
        self._sent_at = -math.inf
        self._stacks: list[Stack] = []  # Filled by another thread, and replaced to forget them.
        self._stacks_of: tuple[object, float] | None = None  # The wait that they show, and when they were taken.
        self._kills = deque([kills_for_memory()], maxlen=KILLED_WITHIN)

    def poll(self) -> None:
        if abs(self._intake.now - self._sampled_at) >= self._interval_s:
            self._sampled_at, began = self._intake.now, time.thread_time()
            self._sample()
            if self._interval_s >= EVERY_S:
                affordable_s = (time.thread_time() - began) / SHARE_OF_A_CORE
            else:
                affordable_s = 0
            self._interval_s = min(max(min(2 * self._interval_s, EVERY_S), affordable_s), RESENT_S)
        if self._files:
            self._files.poll()

    def finish(self) -> None:
        if self._files:
            self._files.finish()

    def killed_for_memory(self, ending: Ended) -> bool | None:
        before = self._kills[0]
        now = kills_for_memory()
        went_wrong = ending.how in ("exited", "vanished") and ending.exit_code != 0
        if went_wrong and before is not None and now is not None:
            return now > before
        return None

    def _sample(self) -> None:
        intake = self._intake
        quiet_s = intake.now - intake.heard_at
        sample = trimmed(self._meter.sample(intake.now, quiet=quiet_s >= QUIET_S))
        self._kills.append(kills_for_memory())
        if self._files:
            self._files.find()
        if self._takes_stacks:
            self._keep_stacks(sample, quiet_s)
            sample = sample.model_copy(update={"stacks": list(self._stacks)})
        due = abs(intake.now - self._sent_at) >= RESENT_S - EVERY_S
        if not self._sent or due or _differs(sample, self._sent, quiet_s):
            self._sent = sample
            self._sent_at = intake.now
            intake.events.append(Heartbeat(watch=intake.watch, at=intake.now, sample=sample))

    def _keep_stacks(self, sample: Sample, quiet_s: Seconds) -> None:
        """They are taken a little before a rule would speak, and dropped when the job goes on."""
        hang = diagnose(sample)
        now = self._intake.now
        blocked = hang and quiet_s >= hang.suspect_s / 2
        if not blocked and quiet_s < max(0.8 * (self._intake.quiet_for_s or SILENCE_S), 2 * EVERY_S):
            self._stacks = []
            self._stacks_of = None
            return
        if hang:
            cause = (hang.process.pid, hang.wait.on, hang.counts_s)
        else:
            cause = None
        if not self._stacks_of or self._stacks_of[0] != cause or now - self._stacks_of[1] >= STACKS_LAST_S:
            self._stacks_of, stacks = (cause, now), self._stacks

            def take() -> None:
                stacks[:] = take_stacks(worth_a_stack(sample), self._intake.redactor)

            self.taking_stacks = threading.Thread(target=take, daemon=True)
            self.taking_stacks.start()


def _differs(sample: Sample, sent: Sample, quiet_s: Seconds) -> bool:
    def shape(of: Sample) -> object:
        waits = [(process.pid, process.waits) for process in of.processes if process.waits]
        pausing = quiet_s < SUSPECT_S and all(wait.on in BETWEEN_STEPS for _, each in waits for wait in each)
        return (
            [] if pausing else waits,
            of.busy,
            of.cores < IDLE_CORES,
            of.stacks,
            [bool(gpu.percent) for gpu in of.gpus],
            of.count.bit_length(),
        )

    return shape(sample) != shape(sent) or _moved(sample.memory, sent.memory) or _moved(sample.disk, sent.disk)


def _moved(room: Room | None, sent: Room | None) -> bool:
    """By enough of what is left to matter to a forecast."""
    return bool(room and sent and abs(room.own - sent.own) > room.free / 200)
