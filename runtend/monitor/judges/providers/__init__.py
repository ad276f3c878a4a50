"""The wire formats of the judges' providers, one to a file."""

from runtend.monitor.judges.providers.anthropic import ANTHROPIC
from runtend.monitor.judges.providers.chat import DEEPSEEK, OPENAI
from runtend.monitor.judges.providers.jev import JEV

# The keys are the values of `judge.provider`.
PROVIDERS = {"anthropic": ANTHROPIC, "deepseek": DEEPSEEK, "openai": OPENAI, "jev": JEV}
