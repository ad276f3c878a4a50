"""Model judges: one file per wire format, and the deadline and error handling that they share."""

from runtend.monitor.judges.anthropic import ANTHROPIC
from runtend.monitor.judges.chat import DEEPSEEK, OPENAI
from runtend.monitor.judges.jev import JEV
from runtend.monitor.judges.judge import Judge
from runtend.protocol.settings import JudgeSettings

PROVIDERS = {"anthropic": ANTHROPIC, "deepseek": DEEPSEEK, "openai": OPENAI, "jev": JEV}


def configured_judge(settings: JudgeSettings) -> Judge | None:
    """A key in the environment switches nothing on: only `judge.provider` does."""
    if settings.is_the_monitors:
        return Judge(PROVIDERS[settings.provider], settings)
    return None
