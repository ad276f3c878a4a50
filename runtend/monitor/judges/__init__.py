"""Asks a model about a job or a session, within a deadline and a budget."""

from runtend.monitor.judges.judge import Judge
from runtend.monitor.judges.providers import PROVIDERS
from runtend.protocol.settings import JudgeSettings


def configured_judge(settings: JudgeSettings) -> Judge | None:
    """Return the monitor's own judge, if `judge.provider` names one. A key in the environment switches nothing on."""
    if settings.is_the_monitors:
        return Judge(PROVIDERS[settings.provider], settings)
    return None
