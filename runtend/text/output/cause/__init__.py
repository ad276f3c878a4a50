"""Why a job failed: the first real error with its context, the names of failed tests, and the runner's verdict."""

from runtend.text.output.cause.finder import CauseFinder, cause_of, read_all
from runtend.text.output.cause.wording import Cause

__all__ = ["Cause", "CauseFinder", "cause_of", "read_all"]
