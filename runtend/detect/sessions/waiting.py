"""Jobs and the session, judged together: which calls only wait, and for which job."""

from dataclasses import dataclass, field

from runtend.detect.job_summary import JobSummary
from runtend.detect.sessions.observations.steps import Step
from runtend.text.calls import Call
from runtend.text.commands import only_waits

KEPT_JOBS = 64
MOST_POLLS = 20


@dataclass
class AwaitedJob:
    summary: JobSummary
    reminded: bool = False
    polls: list[str] = field(default_factory=list)  # The agent's polls since the job was known to be lost.
    polled_at: int = 0
    steered: bool = False

    @property
    def lost(self) -> bool:
        return self.summary.state == "dead" or (self.summary.state == "trouble" and self.reminded)

    def is_named_by(self, call: Call) -> bool:
        return any(name in call.text for name in self.summary.names)

    def note_poll(self, step: Step) -> None:
        if self.lost:
            self.polls = [*self.polls, step.describe()][-MOST_POLLS:]
            self.polled_at = step.number


@dataclass
class Waiting:
    jobs: dict[str, AwaitedJob] = field(default_factory=dict)

    def hear(self, summary: JobSummary) -> None:
        """Take in the latest news of a job, which becomes the last in `jobs`."""
        job = self.jobs.pop(summary.watch, None)
        if not job:
            job = AwaitedJob(summary)
        elif job.summary.state == summary.state and job.summary.reminder == summary.reminder:
            job.summary = summary
        else:
            job = AwaitedJob(summary, steered=job.steered and summary.state == "dead")

        if summary.state == "running" and not job.steered:  # The agent has moved on from those that died.
            self.jobs = {name: other for name, other in self.jobs.items() if other.summary.state != "dead"}
        if summary.state != "done":
            self.jobs[summary.watch] = job
            self.jobs = dict(list(self.jobs.items())[-KEPT_JOBS:])

    def saw(self, message: str) -> None:
        for job in self.jobs.values():
            if job.summary.reminder == message:
                job.reminded = True

    def restart(self) -> None:
        for job in self.jobs.values():
            job.polls = []

    @property
    def busy(self) -> bool:
        """Return whether there is a job worth waiting for."""
        return any(not job.lost and not job.summary.service for job in self.jobs.values())


@dataclass
class Polls:
    latest: list[int] = field(default_factory=list)  # The hashes of the latest polls' calls.
    slept: bool = False  # Whether the call before this one slept.
    edited: bool = False  # Whether a file has changed since anything was last run.

    def read(self, step: Step, call: Call, recent: list[Step], waiting: Waiting) -> bool:
        """Return whether a step is a poll. One of a lost job is counted against that job."""
        is_poll = False
        if step.changed_files:
            waiting.restart()
        else:
            is_poll = self._is_poll(step, call, recent, waiting)

        if is_poll:
            self.latest = [*self.latest, step.hashes.call][-2:]
        self.slept = call.sleeps
        if step.changed_files:
            self.edited = True
        elif step.runs:
            self.edited = False
        return is_poll

    def _is_poll(self, step: Step, call: Call, recent: list[Step], waiting: Waiting) -> bool:
        earlier_calls = [*self.latest, *(before.hashes.call for before in recent)]
        repeated = step.hashes.call in earlier_calls
        named = [job for job in waiting.jobs.values() if job.is_named_by(call)]
        if any(not job.lost for job in named):  # A relaunch writes to the same log as the job that died.
            return step.waits or repeated

        # Reading what a dead job left behind is diagnosis. Asking again for the same is waiting.
        if repeated or step.waits:
            waited_on = named or self._implied_job(step, call, waiting)
            for job in waited_on:
                job.note_poll(step)
            if waited_on:
                return True

        asks_again = repeated and (self.slept or (waiting.busy and not step.runs))
        return _waits_for_something(step, call, asks_again, self.edited)

    def _implied_job(self, step: Step, call: Call, waiting: Waiting) -> list[AwaitedJob]:
        """Return the latest job, if the agent waits without naming one while none is worth waiting for."""
        if waiting.busy or not (step.waits or self.slept):
            return []
        if step.runs and not only_waits(call.text):
            return []
        return list(waiting.jobs.values())[-1:]


def _waits_for_something(step: Step, call: Call, asks_again: bool, edited: bool) -> bool:
    if step.outcome.complains:
        # A server that is still starting refuses too, but then the call sleeps and nothing was edited.
        return (call.sleeps and not edited) or (asks_again and not step.runs)
    return step.waits or asks_again
