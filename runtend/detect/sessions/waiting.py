"""Jobs and the session, judged together: which calls only wait, and for which job."""

from dataclasses import dataclass, field

from runtend.detect.job_summary import JobSummary
from runtend.detect.sessions.observations.steps import Step
from runtend.text.calls import Call, only_waits

KEPT_JOBS = 64
MOST_POLLS = 20


@dataclass
class AwaitedJob:
    summary: JobSummary
    reminded: bool = False
    polls: list[str] = field(default_factory=list)  # Those since it was known to be lost.
    polled_at: int = 0
    steered: bool = False

    @property
    def lost(self) -> bool:
        return self.summary.state == "dead" or (self.summary.state == "trouble" and self.reminded)


@dataclass
class Waiting:
    jobs: dict[str, AwaitedJob] = field(default_factory=dict)

    def hear(self, summary: JobSummary) -> None:
        job = self.jobs.pop(summary.watch, None)
        if job and (job.summary.state, job.summary.reminder) == (summary.state, summary.reminder):
            job.summary = summary
        else:
            job = AwaitedJob(summary, steered=bool(job and job.steered and summary.state == "dead"))
        if summary.state == "running" and not job.steered:  # The agent has moved on from those that died.
            self.jobs = {name: other for name, other in self.jobs.items() if other.summary.state != "dead"}
        if summary.state != "done":
            self.jobs = dict([*self.jobs.items(), (summary.watch, job)][-KEPT_JOBS:])

    def saw(self, message: str) -> None:
        for job in self.jobs.values():
            job.reminded |= job.summary.reminder == message

    def restart(self) -> None:
        for job in self.jobs.values():
            job.polls = []

    @property
    def busy(self) -> bool:
        """Whether there is a job worth waiting for."""
        return any(not job.lost and not job.summary.service for job in self.jobs.values())


@dataclass
class Polls:
    latest: list[int] = field(default_factory=list)  # Their calls' hashes.
    slept: bool = False
    edited: bool = False  # Since anything was last run.

    def read(self, step: Step, call: Call, recent: list[Step], waiting: Waiting) -> bool:
        """Whether it is a poll. One of a lost job is counted against that job."""
        slept = self.slept
        self.slept = call.sleeps
        edited = self.edited
        self.edited = step.changed_files or (self.edited and not step.runs)
        if step.changed_files:
            waiting.restart()
            return False
        repeated = step.call in [*self.latest, *(before.call for before in recent)]
        named = [job for job in waiting.jobs.values() if any(name in call.text for name in job.summary.names)]
        if any(not job.lost for job in named):  # A relaunch writes to the same log as the job that died.
            poll = step.waits or repeated
        else:
            aimless = not waiting.busy and (step.waits or slept) and (not step.runs or only_waits(call.text))
            # Reading what a dead job left behind is diagnosis. Asking again for the same is waiting.
            if repeated or step.waits:
                waited_on = named or list(waiting.jobs.values())[-1:] * aimless
            else:
                waited_on = []
            for job in [job for job in waited_on if job.lost]:
                job.polls = [*job.polls, step.describe()][-MOST_POLLS:]
                job.polled_at = step.number
            asks_again = repeated and (slept or (waiting.busy and not step.runs))
            poll = bool(waited_on) or _waits_for_something(step, call, asks_again, edited)
        if poll:
            self.latest = [*self.latest, step.call][-2:]
        return poll


def _waits_for_something(step: Step, call: Call, asks_again: bool, edited: bool) -> bool:
    if step.complains:  # A server that is still starting refuses too, but then the call sleeps and nothing was edited.
        return (call.sleeps and not edited) or (asks_again and not step.runs)
    return step.waits or asks_again
