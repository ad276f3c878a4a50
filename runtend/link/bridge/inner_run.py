"""Whether a job is already watched from inside, by a `runtend run` in the agent's shell."""

import os
from contextlib import suppress
from itertools import pairwise

import psutil

from runtend.link.bridge.protocol import HostJob


def is_watched_inside(job: HostJob) -> bool:
    """Told from the processes, which a job's output cannot imitate."""
    with suppress(psutil.Error):
        for process in psutil.Process(os.getppid()).children(recursive=True):
            with suppress(psutil.Error):
                if _is_run(process.cmdline()) and process.create_time() > job.started_at - 2 and _is_of(process, job):
                    return True
    return False


def _is_run(words: list[str]) -> bool:
    return any(word.removesuffix(".exe").endswith("runtend") and then == "run" for word, then in pairwise(words[:4]))


def _is_of(process: psutil.Process, job: HostJob) -> bool:
    # A shell hands its own process to its last command, and its command line goes with it.
    script = job.command.split()[-1:] or [""]
    lines = (" ".join(parent.cmdline()) for parent in process.parents()[:6])
    return "runtend run" in job.command or any(job.command in line or line.endswith(f" {script[0]}") for line in lines)
