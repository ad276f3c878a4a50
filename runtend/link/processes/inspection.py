"""One close look at a job's processes, for a person who asks."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import psutil

from runtend.errors import RuntendError
from runtend.link.processes.gpus import driver
from runtend.link.processes.meter import Meter, worth_a_stack
from runtend.link.processes.stacks import take_stacks
from runtend.link.processes.tree import Tree
from runtend.protocol.samples import Sample
from runtend.system.home import Home
from runtend.system.process import running_process
from runtend.system.settings_file import load_settings
from runtend.text.secrets import Redactor

OVER_S = 1


def look_at(pid: int, also: Sequence[int] = ()) -> tuple[Sample, list[str]]:
    """The sample, and what could not be seen. `also` names processes that are known to be the job's."""
    root = running_process(pid)
    redactor = Redactor(load_settings(Home.from_environment()).redact.patterns, os.environ)
    meter = Meter(Tree(root, also=also), redactor)
    meter.sample(time.monotonic(), quiet=True, always_waits=True)
    time.sleep(OVER_S)
    sample = meter.sample(time.monotonic(), quiet=True, always_waits=True)
    problems = list[str]()
    sample = sample.model_copy(update={"stacks": take_stacks(worth_a_stack(sample), redactor, problems)})
    notes = [f"No stack from {problem}" for problem in dict.fromkeys(problems)]
    if not sample.processes:
        raise RuntendError(f"process {pid} has ended, or the system does not show it")
    if any(wait.on == "unknown" for process in sample.processes for wait in process.waits):
        notes.append("This system does not show what an idle process waits for; `runtend doctor` says why.")
    if hidden := [str(process.pid) for process in sample.processes if not process.waits]:
        notes.append(
            f"The waits of pid {', '.join(hidden[:8])} cannot be read, as is usual for another user's process."
        )
    return sample, notes


def try_sight() -> str:
    """What can be seen of a process on this machine, found by looking at one that is blocked."""
    with subprocess.Popen([sys.executable, "-Ic", "print(flush=True); input()"], stdin=PIPE, stdout=PIPE) as child:
        try:
            child.stdout and child.stdout.readline()
            sample, notes = look_at(child.pid)
        finally:
            child.kill()
    waits = {wait.on for process in sample.processes for wait in process.waits}
    seen = ["use of CPU and memory", *["waits"] * ("stdin" in waits), *["stacks"] * bool(sample.stacks)]
    words = f"sees {', '.join(seen + ['GPUs'] * bool(driver()))}"
    if not sample.stacks:
        if psutil.MACOS:
            words += ". No stacks: macOS lets only root take them"
        else:
            words += f". {next(iter(notes), 'No stack')}"
    if "stdin" not in waits:
        words += ". This system does not show what a process waits for, so a hang takes minutes to tell"
    with suppress(OSError):
        if (scope := Path("/proc/sys/kernel/yama/ptrace_scope").read_text().strip()) != "0":
            words += f". kernel.yama.ptrace_scope is {scope}, which bars stacks, and most waits of an agent's jobs"
    return words
