"""A sample of a job's processes, in words."""

from collections.abc import Iterator

from runtend.protocol.hangs import main_wait
from runtend.protocol.samples import BUSY_BYTES_PER_S, BUSY_CORES, Process, Sample, Stack, Wait
from runtend.text.display import brief, size

_WAITS = {
    "stopped": "stopped by a signal",
    "debugger": "stopped by a debugger",
    "file_lock": "blocked on a file lock",
    "full_pipe": "blocked writing to a full pipe",
    "fifo": "blocked opening a FIFO that nobody has open",
    "terminal": "waiting for input from the terminal",
    "stdin": "waiting for input on stdin",
    "futex": "blocked on a lock or another thread, with no timeout",
    "pipe": "waiting for data from a pipe",
    "child": "waiting for a child process",
    "socket": "waiting on a socket",
    "listen": "listening for connections",
    "files": "watching for changes to files",
    "disk": "waiting for the disk",
    "timer": "in a wait with a timeout",
    "sleep": "sleeping",
    "signal": "waiting for a signal",
    "running": "running",
    "unknown": "idle",
}


def process_name(process: Process) -> str:
    return f"pid {process.pid} ({brief(process.name, 30)})"


def wait_words(wait: Wait) -> str:
    """Completes "it is …"."""
    words = _WAITS.get(wait.on, "waiting") + (f" ({brief(wait.what, 70)})" if wait.what else "")
    if not (holder := wait.holder) or (holder.state == "host" and wait.on == "stdin"):
        return words
    who = f"pid {holder.pid} ({brief(holder.name, 30)})"
    return words + {"file_lock": f" held by {who}", "full_pipe": f" that {who} does not read"}.get(
        wait.on, f", from {who}"
    )


def activity(sample: Sample) -> str:
    """What the job is doing, as a clause."""
    if sample.busy:
        busiest = max(sample.processes, key=lambda process: process.cores, default=None)
        if busiest and busiest.cores:
            where = f", most of it in {process_name(busiest)}"
        else:
            where = ""
        uses = [f"{sample.cores:.2f} cores{where}"] * (sample.cores >= BUSY_CORES)
        uses += [f"{size(sample.io_bytes_per_s)}/s of I/O"] * (sample.io_bytes_per_s >= BUSY_BYTES_PER_S)
        return f"it is using {' and '.join(uses)}"
    if found := main_wait(sample):
        return f"{process_name(found[0])} is {wait_words(found[1])}"
    return "it uses next to no CPU"


def place(sample: Sample) -> str:
    """Where in its own code the job stands, if a stack shows that."""
    return next((f", in {brief(stack.place, 80)}" for stack in sample.stacks if stack.place), "")


def stack_line(stack: Stack) -> str:
    if stack.alike > 1:
        alike = f" and {stack.alike - 1} more"
    else:
        alike = ""
    return f"pid {stack.pid} {stack.thread}{alike}: {' < '.join(stack.frames)}"


def totals(sample: Sample) -> str:
    processes = f"{sample.count} process{'es' * (sample.count != 1)}"
    parts = [processes, f"{sample.cores:.2f} cores", f"{size(sample.rss)} of memory"]
    parts += [f"{size(sample.io_bytes_per_s)}/s of I/O"] * (sample.io_bytes_per_s >= BUSY_BYTES_PER_S)
    return ", ".join([*parts, *(f"GPU {gpu.index} {gpu.percent}% busy" for gpu in sample.gpus)])


def describe_sample(sample: Sample, limit: int | None = None) -> list[str]:
    """The totals, the tree with what each process waits for, and any stacks."""
    tree = list(_tree(sample.processes))[:limit]
    left_out = [f"and {sample.count - len(tree)} more"] * (sample.count > len(tree))
    return [totals(sample), *tree, *left_out, *map(stack_line, sample.stacks[:limit])]


def _tree(processes: list[Process]) -> Iterator[str]:
    known = {process.pid for process in processes}
    pending = [(process, 0) for process in reversed(processes) if process.parent not in known]
    while pending:
        process, depth = pending.pop()
        waits = [wait_words(wait) + (f" ×{wait.threads}" if wait.threads > 1 else "") for wait in process.waits]
        if waits:
            doing = f": {'; '.join(waits)}"
        else:
            doing = ""
        yield f"{'  ' * min(depth, 8)}{process_name(process)}, {process.cores:.2f} cores, {size(process.rss)}{doing}"
        if process.pid in known:  # A link could send the same id twice.
            known.remove(process.pid)
            pending += [(child, depth + 1) for child in reversed(processes) if child.parent == process.pid]
