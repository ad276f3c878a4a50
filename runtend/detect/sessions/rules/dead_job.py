"""A watched job is polled again and again after it has died, or after its reminder was seen. Each job is told once."""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.rules.rule import SHOWN, Agent, SessionRule
from runtend.detect.sessions.waiting import AwaitedJob
from runtend.protocol.settings import SupervisorSettings

LAST_LOOKS = 2  # Events after the steer in which a poll is only a look at what happened.


@dataclass
class DeadJob(SessionRule[RepeatSettings]):
    NAME = "dead_job"
    FINDS = "polling a job that has died, or whose trouble has been reported"
    DEFAULTS = RepeatSettings(times=3)
    ADVICE = "Waiting will not change that. Look at what happened, and decide what to do about the job."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        if not (job := _waited_on(agent, settings)):
            return None
        if job.summary.state == "dead":
            state = "has died"
        else:
            state = "is still in the trouble that was reported"
        summary = f"the job of watch {job.summary.watch} {state}, and has been polled {len(job.polls)} times since"
        return Finding(self.NAME, Strength.CERTAIN, summary, [job.summary.detail, *job.polls[1 - SHOWN :]])

    def told(self, agent: Agent, settings: SupervisorSettings) -> None:
        if job := _waited_on(agent, settings):
            job.steered = True

    def goes_on(self, agent: Agent, told_at: int, standing: list[str]) -> bool:
        return any(
            job.steered and job.lost and job.polled_at > told_at + LAST_LOOKS for job in agent.waiting.jobs.values()
        )


def _waited_on(agent: Agent, settings: SupervisorSettings) -> AwaitedJob | None:
    jobs = agent.waiting.jobs.values()
    return next(
        (job for job in jobs if len(job.polls) >= DeadJob.settings_in(settings).times and not job.steered), None
    )
