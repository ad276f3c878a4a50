"""Whether what a job's threads wait for adds up to a hang. The link asks this too, to know when to take stacks."""

from dataclasses import dataclass

from runtend.protocol.events import Seconds
from runtend.protocol.samples import Process, Sample, Wait

# Waits with no timer, which only another process or a person can end. The earlier says more about a hang.
BLOCKED = ("stopped", "file_lock", "full_pipe", "fifo", "terminal", "stdin", "futex", "pipe", "child")
INPUT = ("terminal", "stdin")
OUTSIDE = ("socket", "disk", "listen", "files")  # Something that cannot be seen may end these at any moment.
_BY_RANK = (*BLOCKED[:-3], "socket", "disk", "futex", "listen", "files", "timer", "unknown", "pipe", "child", "sleep")

CERTAIN_S = 40
LIKELY_S = 75  # A timer runs somewhere in the job, though nothing suggests that it will end this wait.
UNSEEN_S = 300  # Where waits cannot be read, a job that never even wakes may still be one long sleep.
SUSPECT_S = 15
VAGUE_S = 120
SILENCE_S = 600  # With no such wait, and nothing else to go by, silence is suspect only after this long.


@dataclass(frozen=True)
class Hang:
    process: Process
    wait: Wait
    suspect_s: Seconds
    counts_s: Seconds | None = None  # When it counts without a judge. With none, it stays a suspicion.


def main_wait(sample: Sample) -> tuple[Process, Wait] | None:
    """The wait that best explains why nothing happens."""
    # Side threads idle on futexes, timers and standard input all day.
    waits = [
        (process, wait)
        for process in sample.processes
        for at, wait in enumerate(process.waits)
        if wait.on in _BY_RANK and (at == 0 or wait.on in ("file_lock", "full_pipe", "fifo", "socket", "disk"))
    ]
    return min(waits, key=lambda found: _BY_RANK.index(found[1].on), default=None)


def diagnose(sample: Sample) -> Hang | None:
    if sample.busy or not all(process.waits for process in sample.processes) or not (found := main_wait(sample)):
        return None
    process, wait = found
    waits = [each for process in sample.processes for each in process.waits]
    kinds = {each.on for each in waits}
    held_up = wait.on in ("stopped", "file_lock", "full_pipe") and not wait.woke
    if not kinds <= {*_BY_RANK, "running"} or ("sleep" in kinds and not held_up):
        return None
    if wait.on == "full_pipe" and _reader_is_pausing(sample, process, wait):
        return None
    if counts_s := _counts_after(sample, wait, waits):
        return Hang(process, wait, VAGUE_S if counts_s == UNSEEN_S else SUSPECT_S, counts_s)
    if "unknown" in kinds and kinds & set(OUTSIDE):
        return None  # That it has a socket is all that is known.
    return Hang(process, wait, VAGUE_S)


def _reader_is_pausing(sample: Sample, writer: Process, wait: Wait) -> bool:
    """A pipe is full whenever its reader is the slower, as in `cat urls | while read url; do …; sleep 90; done`."""
    if not wait.holder:
        return False
    reader = wait.holder.pid
    for process in sample.processes:
        if process is writer or process.waits[0].on not in ("sleep", "timer"):
            continue
        if reader in _ancestors(sample, process):
            return True
        # `sleep` never reads, and a parent that pauses has most likely forgotten its child's pipe.
        if process.pid == reader and process.name != "sleep" and reader not in _ancestors(sample, writer):
            return True
    return False


def _ancestors(sample: Sample, process: Process) -> list[int]:
    parents = {each.pid: each.parent for each in sample.processes}
    found = [process.parent]
    while (parent := parents.pop(found[-1], None)) is not None:
        found.append(parent)
    return found


def _counts_after(sample: Sample, cause: Wait, waits: list[Wait]) -> Seconds | None:
    all_blocked = all(wait.on in BLOCKED and not wait.woke for wait in waits)
    if cause.woke:
        return None
    if cause.on == "stopped":
        if all_blocked:
            return CERTAIN_S
        return LIKELY_S
    holders = {wait.holder.state for wait in waits if wait.holder}
    if "working" in holders or any(wait.on in OUTSIDE for wait in waits):
        return None
    if all_blocked:  # An idle producer outside the job may only be slow.
        if "idle" in holders and cause.on != "file_lock":
            return LIKELY_S
        return CERTAIN_S
    mains = [process.waits[0] for process in sample.processes]
    if any(wait.woke for wait in mains):
        return None
    if cause.on in ("file_lock", "full_pipe"):
        return LIKELY_S
    if cause.on in ("fifo", *INPUT) and all(wait.on in BLOCKED for wait in mains):
        return LIKELY_S
    never_wakes = all(wait.on in (*BLOCKED, "unknown") and not wait.woke for wait in waits)
    if never_wakes:
        return UNSEEN_S
    return None
