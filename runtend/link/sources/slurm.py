"""A Slurm job or array: its state, and where its output goes."""

import json
import logging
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
from runtend.link.sources.job import End, RemoteJob
from runtend.link.sources.slurm_answers import (
    NOT_IN_AN_ARRAY,
    Task,
    accounted_tasks,
    cancel,
    output_files,
    queued_tasks,
    seconds_left,
    status_and_signal,
)
from runtend.protocol.events import Scheduled, Timestamp
from runtend.protocol.limits import MAX_FILES
from runtend.system.home import Home, write_private
from runtend.text.commands import hands_off
from runtend.text.shell import SimpleCommand, simple_commands

log = logging.getLogger(__name__)

EVERY_S = 10
SEARCH_EVERY_S = 600  # The accounts are searched this often for a job that nothing knows.
NAMED_TASKS = 8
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


class SlurmJob(RemoteJob):
    """Its id is `ID;CLUSTER` if `sbatch` has named a cluster."""

    LOOK_EVERY_S = 2  # That is a look at the shared answer. Slurm itself is asked less often.
    CAN_BE_STOPPED = True

    def __init__(self, job_id: str, home: Home, folder: Path = Path()) -> None:
        super().__init__(job_id, home, folder)
        self.name = f"Slurm job {job_id.replace(';', ' on cluster ')}"
        self._job, _, self._cluster = job_id.partition(";")
        self._made_at = time.time()
        self._tasks: dict[str, Task] = {}  # Slurm soon forgets those that have ended.
        self._restarts: int | None = None
        self._search_at = 0.0
        self._has_unseen_tasks = False  # The accounts call them live, and the queue has never listed them.

    @classmethod
    def is_submitted_by(cls, command: str) -> bool:
        return bool(_sbatch_calls(command))

    @classmethod
    def submitted_ids(cls, command: str, output: str) -> list[str]:
        prints_bare_ids = any("--parsable" in call.arguments for call in _sbatch_calls(command))
        ids = []
        for words, job, cluster in _SUBMITTED.findall(output):
            if not words and not prints_bare_ids:
                continue
            if cluster:
                ids.append(f"{job};{cluster}")
            else:
                ids.append(job)
        return ids

    @classmethod
    def submitter_waits(cls, command: str) -> bool:
        return hands_off(command) is None

    @classmethod
    def parse_id(cls, text: str) -> str:
        job_id = text.strip()
        if not re.fullmatch(r"\d+(_\d+)?", job_id):
            raise ValueError("a Slurm job's id is a number, or for one task of an array such as 12_3")
        return job_id

    def look(self) -> Scheduled | End:
        answered_at, rows = self._queue()
        self._note_tasks({row["ArrayTaskID"]: row for row in rows if self._is_ours(row)})
        if not self._tasks:
            raise RuntendError(f"you have no {self.name} in the queue")

        tasks = list(self._tasks.values())
        self._note_submission(tasks)
        self.logs[:] = _log_files(tasks)
        if any(map(_is_live, tasks)):
            return self._state(tasks, answered_at)
        if self._has_unseen_tasks:
            raise RuntendError(f"you have no {self.name} in the queue, but the accounts say that it has not ended")
        return _end(tasks)

    def stop(self) -> None:
        cancel(self._job, self._cluster)

    def _state(self, tasks: list[Task], answered_at: Timestamp) -> Scheduled:
        # An array is as well off as its best task: one that runs, or else one that can still start.
        best = min(filter(_is_live, tasks), key=lambda task: (_is_waiting(task), _is_hopeless(task)))
        # While a requeued job is still being cleared away, it is not known whether it starts over or is held.
        if self._restarts is None or best["State"] not in (*_ENDING, "REQUEUED"):
            self._restarts = max(int(task["RestartCnt"] or 0) for task in tasks)
        # An answer from before this look says nothing of whether a job that has just crashed runs on.
        is_stale = time.time() - answered_at > self.LOOK_EVERY_S
        return Scheduled(
            state=best["State"],
            waiting=_is_waiting(best),
            ending=best["State"] in _ENDING or is_stale,
            reason=_why_it_waits(best),
            hopeless=_is_hopeless(best),
            left_s=seconds_left(best),
            restarts=self._restarts,
            restart_loses_work=True,
            tasks=len(tasks),
            failures=_failures_of_array(tasks),
        )

    def _is_ours(self, row: Task) -> bool:
        return self._job in (row["JobID"], row["ArrayJobID"], f"{row['ArrayJobID']}_{row['ArrayTaskID']}")

    def _queue(self) -> tuple[Timestamp, list[Task]]:
        """Return when Slurm last listed the user's jobs, and that list. All links on this machine share one query."""
        # Two shells of one user may talk to two clusters, whose ids mean different jobs.
        cluster = repr([self._cluster, os.environ.get("SLURM_CLUSTERS"), os.environ.get("SLURM_CONF")])
        file = self.home.folder("slurm") / f"queue-{zlib.crc32(cluster.encode()):x}.json"
        with FileLock(file.with_suffix(".lock")):
            with suppress(OSError, ValueError):
                asked_at, answered_at, rows = json.loads(file.read_bytes())
                is_fresh = 0 <= time.time() - answered_at < EVERY_S
                # An answer to a question from before our job was submitted may well lack it.
                covers_ours = asked_at > self._made_at or any(map(self._is_ours, rows))
                if is_fresh and covers_ours:
                    return answered_at, rows

            asked_at = time.time()
            rows = queued_tasks(self._cluster)
            write_private(file, json.dumps([asked_at, time.time(), rows]))
            return time.time(), rows

    def _note_submission(self, tasks: list[Task]) -> None:
        if not self.command:
            self.command = tasks[0]["Command"].replace("(null)", "")
        if not self.submitted_at:
            self.submitted_at = min((float(task["SubmitTime"]) for task in tasks if task["SubmitTime"]), default=0)

    def _note_tasks(self, listed: dict[str, Task]) -> None:
        """Take in the queue's tasks. Some may have left it before our first look, or while this machine slept."""
        may_be_new_array = not self._tasks and NOT_IN_AN_ARRAY not in listed
        may_have_missed = self._has_unseen_tasks or may_be_new_array
        gone = [task for name, task in self._tasks.items() if name not in listed and _is_live(task)]
        for task in gone:
            task["State"] = _UNKNOWN
        self._tasks |= listed

        if gone or (may_have_missed and time.time() >= self._search_at):
            self._search_the_accounts(listed)

    def _search_the_accounts(self, listed: dict[str, Task]) -> None:
        self._search_at = time.time() + SEARCH_EVERY_S
        try:
            rows = [row for row in accounted_tasks(self._job, self._cluster) if self._is_ours(row)]
        except RuntendError:  # Many clusters keep no accounts.
            log.debug("Slurm's accounts could not be read", exc_info=True)
            return

        for row in rows:
            if row["State"] in _OVER and row["ArrayTaskID"] not in listed:
                task = self._tasks.setdefault(row["ArrayTaskID"], row)
                task.update(State=row["State"], exit_code=row["exit_code"])
        self._has_unseen_tasks = any(row["ArrayTaskID"] not in self._tasks for row in rows)


def _sbatch_calls(command: str) -> list[SimpleCommand]:
    return [part for part in simple_commands(command) if part.program == "sbatch"]


def _is_live(task: Task) -> bool:
    return task["State"] not in (*_OVER, _UNKNOWN)


def _is_waiting(task: Task) -> bool:
    return task["State"] in _WAITING


def _is_hopeless(task: Task) -> bool:
    """Return whether it will wait until a person does something."""
    return task["State"] in _HELD or (_is_waiting(task) and bool(_HOPELESS.fullmatch(task["Reason"])))


def _why_it_waits(task: Task) -> str:
    status, _ = status_and_signal(task)
    if task["State"] == "SPECIAL_EXIT" and status:
        return f"requeued and held after exit status {status}"
    if task["State"] == "SPECIAL_EXIT":
        return "requeued and held"
    if task["State"] == "REVOKED":
        return "on another cluster of the federation"
    if _is_waiting(task) and task["Reason"] != "None":
        return task["Reason"][:200]
    return ""


def _log_files(tasks: list[Task]) -> list[str]:
    """Return the files to follow. Of an array they are those that exist, with those of running tasks first."""
    if len(tasks) == 1:
        (task,) = tasks
        names_its_node = "%N" in task["STDOUT"] + task["STDERR"]
        if names_its_node and _is_waiting(task):
            return []
        paths = output_files(task)
    else:
        started = [task for task in tasks if not _is_waiting(task)]
        started.sort(key=lambda task: task["State"] in _OVER)
        paths = []
        for task in started[:MAX_FILES]:
            paths += filter(os.path.lexists, output_files(task))
    return list(dict.fromkeys(paths))[:MAX_FILES]


def _failures_of_array(tasks: list[Task]) -> str:
    """Return an array's failed tasks in words, or nothing for a single job."""
    failed = [task for task in tasks if task["State"] in _FAILURES]
    if len(tasks) == 1 or not failed:
        return ""

    by_state = defaultdict(list)
    for task in failed:
        by_state[task["State"]].append(task["ArrayTaskID"])
    parts = []
    for state, ids in by_state.items():
        named = ", ".join(sorted(ids, key=int)[:NAMED_TASKS])
        if len(ids) > NAMED_TASKS:
            named += "…"
        parts.append(f"{state} {named}")
    return f"{len(failed)} of {len(tasks)} tasks failed: {'; '.join(parts)}"


def _end(tasks: list[Task]) -> End:
    failures = _failures_of_array(tasks)
    if failures:
        return End("exited", exit_code=1, words=f"has ended, and {failures}")

    states = {task["State"] for task in tasks}
    if states & _FAILURES.keys():
        return _failure(tasks[0])
    if "CANCELLED" in states:
        return End("interrupted", words="was cancelled (Slurm: CANCELLED)")
    if _UNKNOWN in states:
        return End("vanished")
    return End("exited", exit_code=0)


def _failure(task: Task) -> End:
    state = task["State"]
    status, signal = status_and_signal(task)
    if state != "FAILED":
        return End("exited", exit_code=status or 1, words=f"{_FAILURES[state]} (Slurm: {state})")
    if status:
        return End("exited", exit_code=status, signal=killing_signal(status))

    signal_name = killing_signal(-signal)
    if signal_name:
        return End("exited", signal=signal_name)
    # Slurm puts errors of its own where the signal would be, as when it cannot launch the script.
    return End("exited", exit_code=1, words=f"failed (Slurm: FAILED, exit code {status}:{signal})")
