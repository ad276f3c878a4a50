"""Measures the CPU time of each rule's file. It takes samples, since timing each call would cost more than the call."""

import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

SAMPLE_S = 0.002
SHARED = "(reading, and all that the rules share)"
RULE_PACKAGES = ("runtend.detect.jobs.rules", "runtend.detect.sessions.rules")


@contextmanager
def cpu_by_rule() -> Iterator[Counter[str]]:
    """Yield a counter that holds the seconds of each rule's file once the block has ended."""
    samples: Counter[str] = Counter()
    seconds: Counter[str] = Counter()

    def take_sample(number: int, frame: FrameType | None) -> None:
        samples[_running_rule(frame)] += 1

    began = time.process_time()
    signal.signal(signal.SIGPROF, take_sample)
    signal.setitimer(signal.ITIMER_PROF, SAMPLE_S, SAMPLE_S)
    try:
        yield seconds
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        spent = time.process_time() - began
        if not samples:
            seconds[SHARED] = spent
        for rule, count in samples.items():
            seconds[rule] = spent * count / samples.total()


def _running_rule(frame: FrameType | None) -> str:
    """Return the outermost rule's file on the stack, since a rule may call its neighbours' helpers."""
    rule = SHARED
    while frame:
        package, _, module = frame.f_globals.get("__name__", "").rpartition(".")
        if package in RULE_PACKAGES:
            rule = module
        frame = frame.f_back
    return rule
