"""Asks Slurm's commands about jobs, and reads the answers of its releases from 22.05 on."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from runtend.link.sources.job import ask
from runtend.protocol.events import Seconds

NOT_IN_AN_ARRAY = "N/A"
_SEPARATOR = "\x1f"
_FIELDS = (
    *("JobID", "ArrayJobID", "ArrayTaskID", "State", "Reason", "TimeLeft", "RestartCnt", "exit_code"),
    *("Name", "UserName", "BatchHost", "WorkDir", "Command", "STDOUT", "STDERR", "SubmitTime"),
)
# A user sets these to narrow their own lists, as in SQUEUE_PARTITION. They would hide a job from us, or spare it.
_OWN_DEFAULTS = ("SQUEUE_", "SACCT_", "SCANCEL_")
_ACCOUNT = re.compile(
    r"(?P<id>\d+)(?:\+\d+|_\[?(?P<tasks>[\d,:-]+)(?:%\d+)?\]?)?\|(?P<raw>\d+)\|(?P<state>\w+).*\|(?P<exit_code>.*)"
)
_RANGE = re.compile(r"(\d+)(?:-(\d+)(?::(\d+))?)?")
_TIME = re.compile(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)")
_NO_FILE = ("", "(null)", "/dev/null", "none")
_NO_TASK_ID = "4294967294"  # What Slurm fills in for `%a` outside an array.
_WIDEST_NUMBER = 10

Task = dict[str, str]  # By the name of squeue's field. A job outside an array is one task.


def queued_tasks(cluster: str) -> list[Task]:
    """Return all that the controller still knows of the user's jobs, also in hidden partitions."""
    form = ",".join(f"{field}:{_SEPARATOR}" for field in _FIELDS)
    answer = _ask(cluster, "squeue", "--me", "--all", "--states=all", "--array", "--noheader", f"--Format={form}")
    rows = [line.split(_SEPARATOR) for line in answer.split("\n") if line.count(_SEPARATOR) == len(_FIELDS)]
    return [dict(zip(_FIELDS, row, strict=False)) for row in rows]


def accounted_tasks(job: str, cluster: str) -> Iterator[Task]:
    """Yield the ids, the state and the exit code of each task. The other fields are empty."""
    array, _, _ = job.partition("_")  # A task that never started is found only under its array's id.
    # With -j it would look at everyone's jobs, which the queue's answer lacks. Outside a federation, or with
    # --clusters, it ignores --federation.
    scope = (f"--user={os.getuid()}", "--federation")
    answer = _ask(cluster, "sacct", *scope, "-nXP", "-o", "JobID,JobIDRaw,State,ExitCode", "-j", array)
    for line in answer.splitlines():
        row = _ACCOUNT.fullmatch(line)
        if not row:
            continue
        task = dict.fromkeys(_FIELDS, "") | {"JobID": row["raw"], "State": row["state"], "exit_code": row["exit_code"]}
        if not row["tasks"]:
            yield task | {"ArrayJobID": row["raw"], "ArrayTaskID": NOT_IN_AN_ARRAY}
            continue
        for first, last, step in _RANGE.findall(row["tasks"]):
            for index in range(int(first), int(last or first) + 1, int(step or 1)):
                yield task | {"ArrayJobID": row["id"], "ArrayTaskID": str(index)}


def cancel(job: str, cluster: str) -> None:
    _ask(cluster, "scancel", job)


def status_and_signal(task: Task) -> tuple[int, int]:
    """Return the task's exit status, and the number of the signal that ended it.

    `squeue` prints `STATUS:SIGNAL` since 23.02, as `sacct` does. Before, it printed the number that `wait` gives.
    """
    found = re.fullmatch(r"(\d+):(\d+)", task["exit_code"])
    if found:
        return int(found[1]), int(found[2])
    if not task["exit_code"].isdecimal():
        return 0, 0
    status, rest = divmod(int(task["exit_code"]) & 0xFFFF, 256)
    return status, rest & 0x7F  # The eighth bit says that it left a core file.


def seconds_left(task: Task) -> Seconds | None:
    """Return what is left of the task's time limit, if it has one."""
    found = _TIME.fullmatch(task["TimeLeft"])
    if not found:
        return None
    days, hours, minutes, seconds = map(int, found.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def output_files(task: Task) -> list[str]:
    """Return the paths of the task's standard output and standard error."""
    # With no name of its own, squeue gives the one that a job outside an array would have.
    usual = Path(task["WorkDir"], f"slurm-{task['JobID']}.out")
    paths = []
    for pattern in (task["STDOUT"], task["STDERR"]):
        if pattern in _NO_FILE:
            continue
        if task["ArrayTaskID"].isdecimal() and Path(pattern) == usual:
            pattern = "slurm-%A_%a.out"
        paths.append(str(Path(task["WorkDir"], _fill_in(pattern, task))))
    return paths


def _fill_in(pattern: str, task: Task) -> str:
    """Replace `%j` and the like, as the section "Filename pattern" of sbatch's manual has them."""
    values = {
        "j": task["JobID"],
        "J": task["JobID"],
        "A": task["ArrayJobID"],
        "a": _NO_TASK_ID,
        "x": task["Name"],
        "u": task["UserName"],
        "N": task["BatchHost"].partition(".")[0],
        "n": "0",
        "t": "0",
        "s": "batch",
        "%": "%",
    }
    if task["ArrayTaskID"].isdecimal():
        values["a"] = task["ArrayTaskID"]

    def filled(found: re.Match[str]) -> str:
        value = values.get(found["letter"], found[0])
        if value.isdecimal():
            return value.zfill(min(int(found["width"] or 0), _WIDEST_NUMBER))
        return value

    return re.sub(r"%(?P<width>\d*)(?P<letter>.)", filled, pattern)


def _ask(cluster: str, program: str, *arguments: str) -> str:
    environ = {name: value for name, value in os.environ.items() if not name.startswith(_OWN_DEFAULTS)}
    environ["SLURM_TIME_FORMAT"] = "%s"
    environ["SLURM_BITSTR_LEN"] = "0"  # A long list of tasks is otherwise cut short.
    if cluster:
        arguments = (f"--clusters={cluster}", *arguments)
    return ask([program, *arguments], environ)
