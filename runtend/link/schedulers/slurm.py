"""A Slurm job or array: its state, and where its output goes."""

import json
import os
import re
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from runtend.core.events import Scheduled, Seconds
from runtend.core.limits import MAX_FILES
from runtend.core.shell import simple_commands
from runtend.errors import RuntendError
from runtend.home import Home, write_private
from runtend.link.exit_status import killing_signal
from runtend.link.schedulers.remote import End, ask

EVERY_S = 10
_SEPARATOR = "\x1f"
_FIELDS = (
    *("JobID", "ArrayJobID", "ArrayTaskID", "State", "Reason", "TimeLeft", "RestartCnt", "exit_code"),
    *("Name", "UserName", "BatchHost", "WorkDir", "Command", "STDOUT", "STDERR", "SubmitTime"),
)
_WAITING = ("PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SUSPENDED")
_FAILURES = {
    "FAILED": "failed",
    "TIMEOUT": "hit its time limit",
    "OUT_OF_MEMORY": "ran out of memory",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "had a node that did not boot",
    "PREEMPTED": "was preempted",
    "DEADLINE": "missed its deadline",
}
_OVER = (*_FAILURES, "COMPLETED", "CANCELLED")
_HOPELESS = re.compile(
    r"DependencyNeverSatisfied|Partition(?:Config|NodeLimit|TimeLimit)|BadConstraints|Invalid(?:Account|QOS)"
    r"|(?:Account|QOS)NotAllowed|(?:QOS|Assoc)Max\w+Per(?:Job|Node)\w*|QOSMin\w+|JobHoldMaxRequeue|.*launch.failed.*held"
)
_SUBMITTED = re.compile(r"^(?:Submitted batch job (\d+)(?: on cluster \S+)?|(\d+)(?:;\S+)?)\r?$", re.MULTILINE)

Task = dict[str, str]


def submitted_jobs(command: str, output: str) -> list[str]:
    """The ids that a command's `sbatch` calls have printed."""
    calls = [part for part in simple_commands(command) if part.program == "sbatch"]
    bare = any("--parsable" in call.arguments for call in calls)
    return [found[1] or found[2] for found in _SUBMITTED.finditer(output) if calls and (found[1] or bare)]


class SlurmJob:
    every_s: Seconds = 2  # That is a look at the shared answer. Slurm itself is asked less often.

    def __init__(self, job: str, home: Home) -> None:
        self.name, self.command, self.logs = f"Slurm job {job}", "", list[str]()
        self._id, self._file, self._since = job, home.folder("slurm") / "queue.json", time.time()
        self.submitted_at = 0.0
        self._tasks: dict[str, Task] = {}  # Slurm soon forgets those that have ended.

    def look(self) -> Scheduled | End:
        at, rows = self._queue()
        listed = {row["ArrayTaskID"]: row for row in rows if self._is_ours(row)}
        if gone := [name for name, task in self._tasks.items() if name not in listed and task["State"] not in _OVER]:
            self._tasks |= {name: self._accounted(self._tasks[name]) for name in gone}
        self._tasks |= listed
        if not self._tasks:
            raise RuntendError(f"you have no {self.name} in the queue")
        tasks = list(self._tasks.values())
        self.command = self.command or tasks[0]["Command"].replace("(null)", "")
        self.submitted_at = self.submitted_at or min(float(task["SubmitTime"]) for task in tasks)
        self._note_logs(tasks)
        live = [task for task in tasks if task["State"] not in (*_OVER, "UNKNOWN")]
        if not live:
            return _end(tasks)
        first = min(live, key=lambda task: task["State"] in _WAITING)
        return Scheduled(
            state=first["State"],
            waiting=(waiting := first["State"] in _WAITING),
            # An answer from before this look says nothing of whether a job that has just crashed runs on.
            ending=first["State"] == "COMPLETING" or time.time() - at > self.every_s,
            reason=first["Reason"][:200].replace("None", "") * waiting,
            hopeless=waiting and bool(_HOPELESS.fullmatch(first["Reason"])),
            left_s=_seconds(first["TimeLeft"]),
            restarts=max(int(task["RestartCnt"] or 0) for task in tasks),
            tasks=len(tasks),
            failures=_failures(tasks) if len(tasks) > 1 else "",
        )

    def stop(self) -> None:
        ask(["scancel", self._id])

    def close(self) -> None:
        """It holds nothing open."""

    def _is_ours(self, row: Task) -> bool:
        return self._id in (row["JobID"], row["ArrayJobID"], f"{row['ArrayJobID']}_{row['ArrayTaskID']}")

    def _queue(self) -> tuple[float, list[Task]]:
        """One query for all the user's jobs, which every link on this machine shares."""
        with FileLock(self._file.with_suffix(".lock")):
            with suppress(OSError, ValueError):
                at, rows = json.loads(self._file.read_bytes())
                if 0 <= time.time() - at < EVERY_S and (at > self._since or any(map(self._is_ours, rows))):
                    return at, rows
            form = ",".join(f"{field}:{_SEPARATOR}" for field in _FIELDS)
            query = ["squeue", "--me", "--states=all", "--array", "--noheader", f"--Format={form}"]
            lines = ask(query, SLURM_TIME_FORMAT="%s").split("\n")
            cells = (line.split(_SEPARATOR) for line in lines if line.count(_SEPARATOR) == len(_FIELDS))
            rows = [dict(zip(_FIELDS, row, strict=False)) for row in cells]
            write_private(self._file, json.dumps([time.time(), rows]))
            return time.time(), rows

    def _accounted(self, task: Task) -> Task:
        """It left the queue between two looks, as when this machine slept."""
        if task["State"] != "UNKNOWN":
            with suppress(RuntendError, ValueError):
                state, status = (
                    ask(["sacct", "-nXP", "-o", "State,ExitCode", "-j", task["JobID"]]).split("\n")[0].split("|")
                )
                code, signal = map(int, status.split(":"))
                return task | {"State": state.split()[0], "exit_code": str(code << 8 | signal)}
        return task | {"State": "UNKNOWN"}

    def _note_logs(self, tasks: list[Task]) -> None:
        if len(tasks) == 1:  # Its name is known before it starts, unless it has the node's in it.
            known = tasks[0]["State"] not in _WAITING or "%N" not in tasks[0]["STDOUT"] + tasks[0]["STDERR"]
            paths = _outputs(tasks[0]) if known else []
        else:
            started = sorted((t for t in tasks if t["State"] not in _WAITING), key=lambda task: task["State"] in _OVER)
            paths = [path for task in started[:MAX_FILES] for path in _outputs(task) if os.path.lexists(path)]
        self.logs[:] = list(dict.fromkeys(paths))[:MAX_FILES]


def _outputs(task: Task) -> list[str]:
    in_array = task["ArrayTaskID"].isdecimal()
    values = {"j": task["JobID"], "J": task["JobID"], "A": task["ArrayJobID"], "x": task["Name"], "u": task["UserName"]}
    values |= {"a": task["ArrayTaskID"] if in_array else "4294967294", "N": task["BatchHost"].partition(".")[0]}
    values |= {"n": "0", "t": "0", "s": "batch", "%": "%"}

    def filled(found: re.Match[str]) -> str:
        value = values.get(found[2], found[0])
        return value.zfill(min(int(found[1] or 0), 10)) if value.isdecimal() else value

    # With no name of its own, squeue gives the one that a job outside an array would have.
    usual = Path(task["WorkDir"], f"slurm-{task['JobID']}.out")
    patterns = [task[name] for name in ("STDOUT", "STDERR") if task[name] not in ("", "(null)", "/dev/null", "none")]
    patterns = ["slurm-%A_%a.out" if in_array and Path(pattern) == usual else pattern for pattern in patterns]
    return [str(Path(task["WorkDir"], re.sub(r"%(\d*)(.)", filled, pattern))) for pattern in patterns]


def _seconds(text: str) -> Seconds | None:
    if found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", text):
        return sum(int(part or 0) * unit for part, unit in zip(found.groups(), (86400, 3600, 60, 1), strict=True))
    return None


def _failures(tasks: list[Task]) -> str:
    by_state = defaultdict(list)
    for task in tasks:
        if task["State"] in _FAILURES:
            by_state[task["State"]].append(task["ArrayTaskID"])
    parts = (f"{state} {', '.join(sorted(ids, key=int)[:8])}{'…' * (len(ids) > 8)}" for state, ids in by_state.items())
    return f"{sum(map(len, by_state.values()))} of {len(tasks)} tasks failed: {'; '.join(parts)}" * bool(by_state)


def _end(tasks: list[Task]) -> End:
    states = {task["State"] for task in tasks}
    if len(tasks) > 1 and (failures := _failures(tasks)):
        return {"how": "exited", "exit_code": 1, "words": f"has ended, and {failures}"}
    if state := next(iter(states & _FAILURES.keys()), None):
        code, signal = divmod(int(tasks[0]["exit_code"] or 0) & 0xFFFF, 256)
        if state == "FAILED":
            return {"how": "exited", "exit_code": code or 1, "signal": killing_signal(-(signal & 127) or code)}
        return {"how": "exited", "exit_code": code or 1, "words": f"{_FAILURES[state]} (Slurm: {state})"}
    if "CANCELLED" in states:
        return {"how": "interrupted", "words": "was cancelled (Slurm: CANCELLED)"}
    return {"how": "vanished"} if "UNKNOWN" in states else {"how": "exited", "exit_code": 0}
