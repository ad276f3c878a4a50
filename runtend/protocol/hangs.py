"""Whether what a job's threads wait for adds up to a hang. The link asks this too, to know when to take stacks."""

from dataclasses import dataclass

from runtend.protocol.events import Seconds
from runtend.protocol.samples import Process, Sample, Wait

# Waits with no timer, which only another process or a person can end.
BLOCKED = ("stopped", "file_lock", "full_pipe", "fifo", "terminal", "stdin", "futex", "pipe", "child")
INPUT = ("terminal", "stdin")
OUTSIDE = ("socket", "disk", "listen", "files")  # Something that cannot be seen may end these at any moment.
# These name what holds the job up, so they count even while a timer runs elsewhere in it.
_HELD_UP = ("stopped", "file_lock", "full_pipe")
# Side threads idle on futexes, timers and standard input all day. Only these waits of theirs mean anything.
_TELLING_ON_A_SIDE_THREAD = ("file_lock", "full_pipe", "fifo", "socket", "disk")
# The earlier a wait is in this list, the better it explains why nothing happens.
_BY_RANK = (
    "stopped",
    "file_lock",
    "full_pipe",
    "fifo",
    "terminal",
    "stdin",
    "socket",
    "disk",
    "futex",
    "listen",
    "files",
    "timer",
    "unknown",
    "pipe",
    "child",
    "sleep",
)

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
    counts_s: Seconds | None = None  # After this long it counts without a judge. None keeps it a suspicion.


def main_wait(sample: Sample) -> tuple[Process, Wait] | None:
    """Return the wait that best explains why nothing happens, and its process."""
    candidates = []
    for process in sample.processes:
        for index, wait in enumerate(process.waits):
            of_the_main_thread = index == 0
            if wait.on in _BY_RANK and (of_the_main_thread or wait.on in _TELLING_ON_A_SIDE_THREAD):
                candidates.append((process, wait))
    return min(candidates, key=lambda found: _BY_RANK.index(found[1].on), default=None)


def diagnose(sample: Sample) -> Hang | None:
    """Return the hang that the sample may show, with how long it must last to be suspect, and to count."""
    all_seen = all(process.waits for process in sample.processes)
    if sample.busy or not all_seen:
        return None
    found = main_wait(sample)
    if not found:
        return None

    process, cause = found
    waits = [wait for each in sample.processes for wait in each.waits]
    kinds = {wait.on for wait in waits}
    if not kinds <= {*_BY_RANK, "running"}:
        return None
    held_up = cause.on in _HELD_UP and not cause.woke
    if "sleep" in kinds and not held_up:
        return None
    if cause.on == "full_pipe" and _reader_is_pausing(sample, process, cause):
        return None

    counts_s = _counts_after(sample, cause, waits)
    if counts_s == UNSEEN_S:
        return Hang(process, cause, VAGUE_S, counts_s)
    if counts_s:
        return Hang(process, cause, SUSPECT_S, counts_s)
    if "unknown" in kinds and kinds & set(OUTSIDE):
        return None  # That it has a socket is all that is known.
    return Hang(process, cause, VAGUE_S)


def _reader_is_pausing(sample: Sample, writer: Process, wait: Wait) -> bool:
    """Return whether a full pipe's reader is only slow, as in `cat urls | while read url; do …; sleep 90; done`."""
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
    while found[-1] in parents:
        found.append(parents.pop(found[-1]))  # Taking it out ends the walk even if the parents form a circle.
    return found


def _counts_after(sample: Sample, cause: Wait, waits: list[Wait]) -> Seconds | None:
    """Return how long the hang must last to count without a judge, or None if it never does."""
    if cause.woke:
        return None
    all_blocked = all(wait.on in BLOCKED and not wait.woke for wait in waits)
    if cause.on == "stopped":
        if all_blocked:
            return CERTAIN_S
        return LIKELY_S

    holders = {wait.holder.state for wait in waits if wait.holder}
    if "working" in holders or any(wait.on in OUTSIDE for wait in waits):
        return None
    if not all_blocked:
        return _counts_despite_timers(sample, cause, waits)
    if "idle" in holders and cause.on != "file_lock":  # An idle producer outside the job may only be slow.
        return LIKELY_S
    return CERTAIN_S


def _counts_despite_timers(sample: Sample, cause: Wait, waits: list[Wait]) -> Seconds | None:
    """Decide for a job in which some thread wakes, has a timer, or cannot be read."""
    main_threads = [process.waits[0] for process in sample.processes]
    if any(wait.woke for wait in main_threads):
        return None
    if cause.on in ("file_lock", "full_pipe"):
        return LIKELY_S
    if cause.on in ("fifo", *INPUT) and all(wait.on in BLOCKED for wait in main_threads):
        return LIKELY_S
    never_wakes = all(wait.on in (*BLOCKED, "unknown") and not wait.woke for wait in waits)
    if never_wakes:
        return UNSEEN_S
    return None
