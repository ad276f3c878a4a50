"""A Slurm job or array: its state, and where its output goes."""

import json
import os
import re
import time
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from runtend.errors import RuntendError
from runtend.link.processes.exit_status import killing_signal
from runtend.link.sources.remote import End
from runtend.link.sources.slurm_answers import (
    NOT_IN_AN_ARRAY,
    Task,
    accounted_tasks,
    cancel,
    queued_tasks,
    status_and_signal,
)
from runtend.protocol.events import Scheduled, Seconds
from runtend.protocol.limits import MAX_FILES
from runtend.system.home import Home, write_private
from runtend.text.shell import simple_commands

EVERY_S = 10
SEARCH_EVERY_S = 600  # The accounts are searched this often for a job that nothing knows.
_HELD = ("SPECIAL_EXIT", "REQUEUE_HOLD", "RESV_DEL_HOLD")
# A job that is REVOKED goes on in another cluster of a federation, and stays listed here until it has ended there.
_WAITING = (*_HELD, "PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_FED", "SUSPENDED", "STOPPED", "REVOKED")
_ENDING = ("COMPLETING", "STAGE_OUT", "EXPEDITING")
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
_UNKNOWN = "UNKNOWN"  # Our own word for a task that has left the queue, and whose end nobody has recorded.
_HOPELESS = re.compile(
    r"DependencyNeverSatisfied|Partition(?:Config|NodeLimit|TimeLimit)|BadConstraints|Invalid(?:Account|QOS)"
    r"|(?:Account|QOS)NotAllowed|(?:QOS|Assoc)Max\w+Per(?:Job|Node)\w*|QOSMin\w+|JobHoldMaxRequeue|.*requeued.*held.*"
)
_SUBMITTED = re.compile(r"^(Submitted batch job )?(\d+)(?:(?: on cluster |;)([\w.-]+))?\r?$", re.MULTILINE)


def submitted_jobs(command: str, output: str) -> list[str]:
    """Finds the ids that a command's `sbatch` calls have printed. One that names its cluster is `ID;CLUSTER`."""
    calls = [part for part in simple_commands(command) if part.program == "sbatch"]
    if not calls:
        return []
    bare = any("--parsable" in call.arguments for call in calls)
    return [f"{job};{cluster}".rstrip(";") for words, job, cluster in _SUBMITTED.findall(output) if words or bare]


class SlurmJob:
    every_s: Seconds = 2  # That is a look at the shared answer. Slurm itself is asked less often.

    def __init__(self, job: str, home: Home) -> None:
        self.name = f"Slurm job {job.replace(';', ' on cluster ')}"
        self.command = ""
        self.logs: list[str] = []
        self.submitted_at = 0.0
        self._id, _, self._cluster = job.partition(";")
        # Two shells of one user may talk to two clusters, whose ids mean different jobs.
        asked = repr([self._cluster, os.environ.get("SLURM_CLUSTERS"), os.environ.get("SLURM_CONF")])
        self._file = home.folder("slurm") / f"queue-{zlib.crc32(asked.encode()):x}.json"
        self._since = time.time()
        self._tasks: dict[str, Task] = {}  # Slurm soon forgets those that have ended.
        self._restarts: int | None = None
        self._search_at = 0.0
        self._has_unseen_tasks = False  # The accounts call them live, and the queue has never listed them.

    def look(self) -> Scheduled | End:
        at, rows = self._queue()
        self._note_tasks({row["ArrayTaskID"]: row for row in rows if self._is_ours(row)})
        if not self._tasks:
            raise RuntendError(f"you have no {self.name} in the queue")
        tasks = list(self._tasks.values())
        self.command = self.command or tasks[0]["Command"].replace("(null)", "")
        submitted = [float(task["SubmitTime"]) for task in tasks if task["SubmitTime"]]
        self.submitted_at = self.submitted_at or min(submitted, default=0)
        self._note_logs(tasks)
        live = [task for task in tasks if _is_live(task)]
        if not live and self._has_unseen_tasks:
            raise RuntendError(f"you have no {self.name} in the queue, but the accounts say that it has not ended")
        if not live:
            return _end(tasks)
        first = min(live, key=lambda task: (task["State"] in _WAITING, _is_hopeless(task)))
        # While a requeued job is still being cleared away, it is not known whether it starts over or is held.
        if self._restarts is None or first["State"] not in (*_ENDING, "REQUEUED"):
            self._restarts = max(int(task["RestartCnt"] or 0) for task in tasks)
        return Scheduled(
            state=first["State"],
            waiting=first["State"] in _WAITING,
            # An answer from before this look says nothing of whether a job that has just crashed runs on.
            ending=first["State"] in _ENDING or time.time() - at > self.every_s,
            reason=_why_it_waits(first),
            hopeless=_is_hopeless(first),
            left_s=_seconds(first["TimeLeft"]),
            restarts=self._restarts,
            tasks=len(tasks),
            failures=_failures(tasks) if len(tasks) > 1 else "",
        )

    def stop(self) -> None:
        cancel(self._id, self._cluster)

    def close(self) -> None:
        """It holds nothing open."""

    def _is_ours(self, row: Task) -> bool:
        return self._id in (row["JobID"], row["ArrayJobID"], f"{row['ArrayJobID']}_{row['ArrayTaskID']}")

    def _queue(self) -> tuple[float, list[Task]]:
        """One query for all the user's jobs, which every link on this machine shares."""
        with FileLock(self._file.with_suffix(".lock")):
            with suppress(OSError, ValueError):
                asked_at, at, rows = json.loads(self._file.read_bytes())
                # An answer to a question from before our job was submitted may well lack it.
                if 0 <= time.time() - at < EVERY_S and (asked_at > self._since or any(map(self._is_ours, rows))):
                    return at, rows
            asked_at = time.time()
            rows = queued_tasks(self._cluster)
            write_private(self._file, json.dumps([asked_at, time.time(), rows]))
            return time.time(), rows

    def _note_tasks(self, listed: dict[str, Task]) -> None:
        """Asks the accounting about tasks that left the queue before our first look, or while this machine slept."""
        may_have_missed = self._has_unseen_tasks or (not self._tasks and NOT_IN_AN_ARRAY not in listed)
        gone = [task for name, task in self._tasks.items() if name not in listed and _is_live(task)]
        for task in gone:
            task["State"] = _UNKNOWN
        self._tasks |= listed
        if not gone and not (may_have_missed and time.time() >= self._search_at):
            return
        self._search_at = time.time() + SEARCH_EVERY_S
        with suppress(RuntendError):  # Many clusters keep no accounts.
            rows = list(filter(self._is_ours, accounted_tasks(self._id, self._cluster)))
            for row in rows:
                if row["State"] in _OVER and row["ArrayTaskID"] not in listed:
                    task = self._tasks.setdefault(row["ArrayTaskID"], row)
                    task.update(State=row["State"], exit_code=row["exit_code"])
            self._has_unseen_tasks = any(row["ArrayTaskID"] not in self._tasks for row in rows)

    def _note_logs(self, tasks: list[Task]) -> None:
        if len(tasks) == 1:  # Its name is known before it starts, unless it has the node's in it.
            known = tasks[0]["State"] not in _WAITING or "%N" not in tasks[0]["STDOUT"] + tasks[0]["STDERR"]
            if known:
                paths = _outputs(tasks[0])
            else:
                paths = []
        else:
            started = sorted((t for t in tasks if t["State"] not in _WAITING), key=lambda task: task["State"] in _OVER)
            paths = [path for task in started[:MAX_FILES] for path in _outputs(task) if os.path.lexists(path)]
        self.logs[:] = list(dict.fromkeys(paths))[:MAX_FILES]


def _is_live(task: Task) -> bool:
    return task["State"] not in (*_OVER, _UNKNOWN)


def _is_hopeless(task: Task) -> bool:
    """Whether it will wait until a person does something."""
    return task["State"] in _HELD or (task["State"] in _WAITING and bool(_HOPELESS.fullmatch(task["Reason"])))


def _why_it_waits(task: Task) -> str:
    status, _ = status_and_signal(task)
    if task["State"] == "SPECIAL_EXIT" and status:
        return f"requeued and held after exit status {status}"
    if task["State"] == "SPECIAL_EXIT":
        return "requeued and held"
    if task["State"] == "REVOKED":
        return "on another cluster of the federation"
    if task["State"] in _WAITING and task["Reason"] != "None":
        return task["Reason"][:200]
    return ""


def _outputs(task: Task) -> list[str]:
    in_array = task["ArrayTaskID"].isdecimal()
    values = {"j": task["JobID"], "J": task["JobID"], "A": task["ArrayJobID"], "x": task["Name"], "u": task["UserName"]}
    values |= {"a": task["ArrayTaskID"] if in_array else "4294967294", "N": task["BatchHost"].partition(".")[0]}
    values |= {"n": "0", "t": "0", "s": "batch", "%": "%"}

    def filled(found: re.Match[str]) -> str:
        value = values.get(found[2], found[0])
        if value.isdecimal():
            return value.zfill(min(int(found[1] or 0), 10))
        return value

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
    if states & _FAILURES.keys():
        return _failure(tasks[0])
    if "CANCELLED" in states:
        return {"how": "interrupted", "words": "was cancelled (Slurm: CANCELLED)"}
    if _UNKNOWN in states:
        return {"how": "vanished"}
    return {"how": "exited", "exit_code": 0}


def _failure(task: Task) -> End:
    state = task["State"]
    status, signal = status_and_signal(task)
    if state == "FAILED" and status:
        return {"how": "exited", "exit_code": status, "signal": killing_signal(status)}
    if state == "FAILED" and (name := killing_signal(-signal)):
        return {"how": "exited", "signal": name}
    # Slurm puts errors of its own where the signal would be, as when it cannot launch the script.
    if state == "FAILED":
        code = f", exit code {status}:{signal}"
    else:
        code = ""
    return {"how": "exited", "exit_code": status or 1, "words": f"{_FAILURES[state]} (Slurm: {state}{code})"}
