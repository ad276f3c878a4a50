"""Finds an agent that keeps polling a watched job which has died, or whose reminder it has already seen.

To poll a healthy job is waiting, and no loop. To poll one that is lost is to wait for what will never come. The agent
is told once for each job.

Example, three times after the job that wrote this log has died:

    bash: sleep 60; tail train.log
"""

from dataclasses import dataclass

from runtend.detect.findings import Finding, Strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.rules.rule import SHOWN, Agent, SessionRule
from runtend.detect.sessions.waiting import AwaitedJob
from runtend.protocol.settings import SupervisorSettings

LAST_LOOKS = 2  # For this many events after the steer, a poll is only a look at what happened.
SHOWN_POLLS = SHOWN - 1


@dataclass
class DeadJob(SessionRule[RepeatSettings]):
    NAME = "dead_job"
    FINDS = "polling a job that has died, or whose trouble has been reported"
    DEFAULTS = RepeatSettings(times=3)
    ADVICE = "Waiting will not change that. Look at what happened, and decide what to do about the job."

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        job = self._polled_in_vain(agent, settings)
        if not job:
            return None

        if job.summary.state == "dead":
            state = "has died"
        else:
            state = "is still in the trouble that was reported"
        summary = f"the job of watch {job.summary.watch} {state}, and has been polled {len(job.polls)} times since"
        return Finding(self.NAME, Strength.CERTAIN, summary, [job.summary.detail, *job.polls[-SHOWN_POLLS:]])

    def told(self, agent: Agent, settings: SupervisorSettings) -> None:
        job = self._polled_in_vain(agent, settings)
        if job:
            job.steered = True

    def goes_on(self, agent: Agent, told_at: int, standing: list[str]) -> bool:
        told_of = [job for job in agent.waiting.jobs.values() if job.steered and job.lost]
        return any(job.polled_at > told_at + LAST_LOOKS for job in told_of)

    def _polled_in_vain(self, agent: Agent, settings: SupervisorSettings) -> AwaitedJob | None:
        """Return the first lost job that has been polled often enough, and has had no steer yet."""
        for job in agent.waiting.jobs.values():
            if not job.steered and len(job.polls) >= self.settings_in(settings).times:
                return job
        return None
