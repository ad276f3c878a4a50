"""What the last successful runs of one job looked like."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from runtend.protocol.events import Seconds, Started, Timestamp

KEPT_RUNS = 5
KEPT_KINDS = 64
KEPT_COMPLAINTS = 32
KEPT_METRICS = 6
ENOUGH_RUNS = 3  # To say that a job is always quick.
SILENCE_MARGIN_S = 30
LENGTH_MARGIN_S = 60
OUTLIVED_S = 3  # Behind a pipe, a job that dies of its error exits 0 too.


@dataclass
class Run:
    watch: str
    session: str
    at: Timestamp
    duration_s: Seconds
    longest_silence_s: Seconds
    peak_rss: int
    metrics: dict[str, float]  # The last of each.


@dataclass
class Baseline:
    runs: list[Run]  # The latest is last.
    kinds: list[int]  # The shapes of its lines.
    complaints: list[int]  # Those of its alarming lines that it outlived.

    @cached_property
    def shapes(self) -> set[int]:
        return {*self.kinds, *self.complaints}

    @property
    def usual_s(self) -> Seconds:
        return median(run.duration_s for run in self.runs)

    @property
    def longest_s(self) -> Seconds:
        return max(run.duration_s for run in self.runs)

    @property
    def longest_silence_s(self) -> Seconds:
        return max(run.longest_silence_s for run in self.runs)

    def allows(self, quiet_s: Seconds, ran_s: Seconds) -> bool:
        """Return whether a run's silence and length are within twice those of earlier runs, and a margin."""
        usual_silence = quiet_s <= 2 * self.longest_silence_s + SILENCE_MARGIN_S
        usual_length = ran_s <= 2 * self.longest_s + LENGTH_MARGIN_S
        return usual_silence and usual_length

    def followed_by(self, later: "Baseline") -> "Baseline":
        """Return this baseline with later runs added. A run that is added twice counts once."""
        runs = {run.watch: run for run in (*self.runs, *later.runs)}
        kinds = [*later.kinds, *self.kinds]
        complaints = [*later.complaints, *self.complaints]
        return Baseline(
            list(runs.values())[-KEPT_RUNS:],
            list(dict.fromkeys(kinds))[:KEPT_KINDS],
            list(dict.fromkeys(complaints))[:KEPT_COMPLAINTS],
        )


def job_key(spec: Started) -> str:
    """Return a key that is the same for each run of one command in one folder."""
    if spec.command:
        name = f"{spec.cwd}\n{' '.join(spec.command.split())}"
    else:
        name = spec.watch  # A watch with no command is a job of its own.
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def baseline_key(spec: Started) -> str:
    """Return the key of a job's baseline. An automatic watch begins late, so its times are kept apart."""
    if spec.automatic:
        return f"{job_key(spec)}-automatic"
    return job_key(spec)
