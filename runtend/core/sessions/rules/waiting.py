"""Jobs and the session, judged together: polling a healthy job is fine, and polling a lost one is not."""

import re
from dataclasses import dataclass, field

from runtend.core.jobs.findings import Strength
from runtend.core.jobs.news import JobNews
from runtend.core.sessions.findings import SHOWN_STEPS, Finding
from runtend.core.sessions.steps import Step
from runtend.core.settings import RepeatSettings

KEPT_JOBS = 64
MOST_POLLS = 20
_ONLY_WAITS = re.compile(r"(?:sleep [\d.]+[smh]?|nvidia-smi.*|pgrep .*|ps .*|[;& ])+")


@dataclass
class Job:
    news: JobNews
    reminded: bool = False
    polls: list[str] = field(default_factory=list)  # Those since it was known to be lost.
    polled_at: int = 0
    steered: bool = False

    @property
    def lost(self) -> bool:
        return self.news.state == "dead" or (self.news.state == "trouble" and self.reminded)


@dataclass
class Waiting:
    jobs: dict[str, Job] = field(default_factory=dict)

    def hear(self, news: JobNews) -> None:
        job = self.jobs.pop(news.watch, None)
        if job and (job.news.state, job.news.reminder) == (news.state, news.reminder):
            job.news = news
        else:
            job = Job(news, steered=bool(job and job.steered and news.state == "dead"))
        if news.state != "done":
            self.jobs = dict([*self.jobs.items(), (news.watch, job)][-KEPT_JOBS:])

    def saw(self, message: str) -> None:
        for job in self.jobs.values():
            job.reminded |= job.news.reminder == message

    def restart(self) -> None:
        for job in self.jobs.values():
            job.polls = []

    def is_poll(self, step: Step, text: str, repeated: bool) -> bool:
        """Also counts it against the job that it waits on, if that is lost."""
        if step.changed_files:
            self.restart()
            return False
        named = [job for job in self.jobs.values() if any(name in text for name in job.news.names)]
        working = any(not job.lost and not job.news.service for job in self.jobs.values())
        if not named and not working and _ONLY_WAITS.fullmatch(text[:200]):
            named = list(self.jobs.values())[-1:]
        for job in [job for job in named if job.lost]:
            # Reading what a dead job left behind is diagnosis. Asking again for the same is waiting.
            if repeated or step.waits:
                job.polls, job.polled_at = [*job.polls, step.describe()][-MOST_POLLS:], step.number
        return step.waits or (repeated and (bool(named) or (working and not step.runs)))

    def finding(self, settings: RepeatSettings) -> Finding | None:
        if not (job := self.waited_on(settings)):
            return None
        state = "has died" if job.news.state == "dead" else "is still in the trouble that was reported"
        summary = f"the job of watch {job.news.watch} {state}, and has been polled {len(job.polls)} times since"
        return Finding("dead_job", Strength.CERTAIN, summary, [job.news.detail, *job.polls[1 - SHOWN_STEPS :]])

    def waited_on(self, settings: RepeatSettings) -> Job | None:
        return next((job for job in self.jobs.values() if len(job.polls) >= settings.times and not job.steered), None)
