"""One agent session on the link's side: its host's jobs, and its watches."""

import os
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runtend.detect.bounded import touch
from runtend.detect.memory.proof import check_of, is_same_check
from runtend.link.bridge.auto_watch import Candidate
from runtend.link.bridge.job_process import find_root
from runtend.link.bridge.protocol import HostJob, JobEnded, JobOutput, Open
from runtend.link.bridge.registry import Registration, Registry
from runtend.link.desktop import may_sleep
from runtend.link.link import Link
from runtend.link.privacy import agent_may_read, touches_excluded
from runtend.link.processes.found_files import Past
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.reading.logs import Logs
from runtend.link.reading.pipe import Pipe
from runtend.link.sessions.working_tree import WorkingTree
from runtend.link.sources.slurm import SlurmJob, submitted_jobs
from runtend.link.tools.specs import WatchJob
from runtend.link.watch import LinkWatch, new_id
from runtend.protocol.events import Ended, Mode, Started, Timestamp
from runtend.protocol.messages import Message
from runtend.protocol.settings import Settings
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.text.commands import leaves_work_running
from runtend.text.secrets import Redactor

READ_WITHIN_S = 5
TOLD_WITHIN_S = 20  # A host may never say that a job has ended, as when its subagent ended first.
MAX_SOUGHT = 12
MAX_SUBMITTED = 32
KEPT_COMMANDS = 100
KEPT_TROUBLED = 10


@dataclass(frozen=True)
class Context:
    home: Home
    live_settings: Callable[[], Settings]
    mode: Mode | None
    link: Link
    redactor: Redactor
    write: Callable[[dict[str, Any]], None]

    @property
    def settings(self) -> Settings:
        return self.live_settings()


@dataclass
class AgentWatch:
    saved: Registration
    watch: LinkWatch
    logs: list[Logs]
    pipes: dict[str, Pipe] = field(default_factory=dict)
    stop_order: str | None = None
    resumed: bool = False
    tree: Tree | None = None
    unchanged_at: Timestamp = 0  # When its job was last in the foreground or background that `spec` says.
    alive_at: Timestamp = 0
    sought: int = 0  # How often the job has been looked for among the host's processes.

    @property
    def spec(self) -> Started:
        return self.saved.spec


class AgentSession:
    """Hold `lock` around every use."""

    def __init__(self, opened: Open, context: Context, lock: threading.RLock) -> None:
        self.id = opened.session
        self.cwd = opened.cwd
        self.context = context
        self.lock = lock
        self.mode = context.mode or (context.settings.mode if context.link.client.target.local else None)
        self.jobs = {job.job: job for job in opened.jobs if job.running}
        self.watches: dict[str, AgentWatch] = {}
        self.tree = WorkingTree(Path(self.cwd))
        self._candidates = {name: Candidate() for name in self.jobs}
        self._commands: dict[str, str] = {}  # By watch, for a reminder that comes after its job's end.
        self._troubled: deque[str] = deque(maxlen=KEPT_TROUBLED)
        self._registry = Registry(context.home, self.id)
        self._registry.mark_open()
        for saved in self._registry.load():
            self._begin(saved, resumed=True)  # If its job has ended meanwhile, the adapter will say so.
        if opened.succeeds:
            self._take_over(Registry(context.home, opened.succeeds))

    def may_read(self, path: Path) -> bool:
        return agent_may_read(path, self.cwd, self.context.settings.link)

    def is_excluded(self, job: HostJob) -> bool:
        return touches_excluded({"workdir": job.workdir}, self.cwd, self.context.settings.link)

    def watch(self, asked: WatchJob, process: ProcessId | None, *, by_itself: bool = False) -> Started:
        """Start a watch, or change the one that the job or those logs already have."""
        if asked.job_id in self.jobs:
            same = self._of_job(asked.job_id)
        else:
            same = self._of_sources(asked.log_paths, process)
        spec = self._spec(asked, process, same, by_itself=by_itself)
        if same:
            self._change(same, spec, asked.log_paths, process)
        else:
            self._begin(Registration(spec, asked.log_paths, process))
        self.save()
        return spec

    def _spec(self, asked: WatchJob, process: ProcessId | None, same: AgentWatch | None, *, by_itself: bool) -> Started:
        label = self.context.redactor.label
        job = self.jobs.get(asked.job_id or "")
        return Started(
            at=same.spec.at if same else time.time(),
            watch=same.spec.watch if same else new_id("w"),
            session=self.id,
            job=asked.job_id,
            purpose=label(job.description if job and by_itself else asked.purpose, 2000),
            command=label(job.command, 2000) if job else "",
            machine=socket.gethostname(),
            cwd=label(str(Path(self.cwd, job.workdir if job else "")), 1000),
            pid=asked.pid,
            service=asked.service is True,
            not_service=asked.service is False,
            quiet_for_s=asked.quiet_for_s,
            end_is_seen=job is not None and not process,
            automatic=by_itself,
            stop_to=self.id if asked.allow_stop else None,
            judge_to=self.id if self.context.settings.judge.provider == "host" else None,
            may_sleep=may_sleep(self.context.settings.link),
            foreground=bool(job and job.foreground),
            resumable=True,
        )

    def note_submissions(self, command: str, output: str) -> None:
        """The jobs that the agent has just given to Slurm are followed to their end."""
        settings = self.context.settings
        if not settings.auto_watch.enabled or any(
            re.search(pattern, command) for pattern in settings.auto_watch.ignore
        ):
            return
        for job in submitted_jobs(command, output)[:MAX_SUBMITTED] if "runtend run" not in command else ():
            if all(held.saved.slurm != job for held in self.watches.values()):
                about = {"scheduler": f"Slurm job {job}", "command": self.context.redactor.label(command, 2000)}
                spec = self._spec(WatchJob(purpose=f"Slurm job {job}"), None, None, by_itself=False).model_copy(
                    update=about
                )
                self._begin(Registration(spec, [], None, slurm=job))
                self.save()

    def job_began(self, job: HostJob) -> None:
        """Or it has moved to the background, or back."""
        if known := self.jobs.get(job.job):
            self.jobs[job.job] = known.model_copy(update={"foreground": job.foreground})
        else:
            self.jobs[job.job] = job
            self._candidates[job.job] = Candidate(is_rerun=self._is_rerun(job))

    def _is_rerun(self, job: HostJob) -> bool:
        if not self._troubled:
            return False
        check = check_of(self.context.redactor.label(job.command, 2000))
        return any(is_same_check(each, check) for each in list(self._troubled))

    def note_reminder(self, message: Message) -> None:
        """It needs no lock."""
        if command := self._commands.get(message.watch):
            self._troubled.append(check_of(command))

    def job_output(self, output: JobOutput) -> None:
        if not (held := self._of_job(output.job)):
            return
        for piece in output.pieces:
            pipe = held.pipes["stderr" if piece.source == "stderr" else "stdout"]
            if piece.lost is not None:
                with self.context.link.settled([held.watch.id]):
                    pipe.lose(piece.lost)
            pipe.write(piece.text.encode(errors="surrogateescape"))
        held.saved.job_cursor = output.next

    def job_ended(self, end: JobEnded) -> None:
        self.jobs.pop(end.job, None)
        self._candidates.pop(end.job, None)
        held = self._of_job(end.job)
        if not held or held.saved.process:
            return  # A job that only launched the process is not the end of the work.
        if held.saved.logs and end.exit_code == 0 and leaves_work_running(held.spec.command):
            self._change(
                held, held.spec.model_copy(update={"job": None, "end_is_seen": False, "stop_to": None}), [], None
            )
            return
        if held.stop_order:
            how = "stopped"
        elif end.handed_on:
            how = "detached"
        elif end.killed:
            how = "interrupted"
        else:
            how = "exited"
        ending = {"how": how, "exit_code": end.exit_code, "signal": end.signal}
        if held.stop_order and end.reason_shown:
            self.context.link.seen(held.stop_order)
        self._end(held, Ended.model_validate({"watch": held.watch.id, "at": time.time(), **ending}))

    def stop(self, order: Message) -> None:
        """The monitor's word is not enough: the agent must have offered this job."""
        held = self.watches.get(order.watch)
        if held and held.spec.stop_to and held.spec.job:
            held.stop_order = order.id
            self._tell_host("stop", held.spec.job, reason=order.text.partition("\n")[0], id=order.id, text=order.text)

    def tick(self) -> None:
        auto = self.context.settings.auto_watch
        now = time.time()
        for name, job in list(self.jobs.items()) if auto.enabled else ():
            if (candidate := self._candidates.get(name)) and candidate.is_due(job, auto, now):
                del self._candidates[name]
                if not self.is_excluded(job) and not self._of_job(name):
                    self.watch(WatchJob(job_id=name, purpose=name), None, by_itself=True)
        for held in list(self.watches.values()):
            self._follow_job(held, now)
        for held in self.watches.values():
            self._sample(held)
        if self.watches:
            self.save()

    def save(self) -> None:
        self.watches = {name: held for name, held in self.watches.items() if not held.watch.ended}
        with self.context.link.settled(list(self.watches)):  # So that no cursor is ahead of the spool, or behind it.
            for held in self.watches.values():
                held.saved.log_cursors = {path: at for logs in held.logs for path, at in logs.cursors().items()}
            self._registry.save([held.saved for held in self.watches.values()])

    def close(self) -> None:
        """The watches stay registered, for when the session is resumed."""
        self.save()
        self._registry.mark_closed()
        for name in self.watches:
            self.context.link.release(name)

    def end_with_host(self) -> list[Ended]:
        """After `close`, if the host has exited: its jobs have gone with it."""
        gone = [held for held in self.watches.values() if held.spec.job and not held.saved.process]
        self._registry.save([held.saved for held in self.watches.values() if held not in gone])
        return [
            Ended(watch=spec.watch, at=time.time(), how="detached" if spec.automatic else "abandoned")
            for spec in (held.spec for held in gone)
        ]

    def _take_over(self, earlier: Registry) -> None:
        for saved in earlier.load():
            addresses = {name: getattr(saved.spec, name) and self.id for name in ("session", "stop_to", "judge_to")}
            saved.spec = saved.spec.model_copy(update=addresses)
            self._begin(saved, resumed=True)
        self.save()
        earlier.delete()

    def _begin(self, saved: Registration, *, resumed: bool = False) -> None:
        intake = Intake(
            saved.spec.watch, self.context.redactor, may_read=self.may_read, signatures=self.context.settings.signatures
        )
        watch = LinkWatch(intake, time.time(), saved.process)
        held = AgentWatch(saved, watch, [watch.add_logs(saved.logs, cursors=saved.log_cursors)], resumed=resumed)
        if saved.slurm:
            job = SlurmJob(saved.slurm, self.context.home)
            held.logs.append(watch.add_remote(job, saved.log_cursors))
        if saved.spec.job:
            held.pipes = {name: watch.add_pipe(name) for name in ("stdout", "stderr")}
        watch.start(saved.spec)
        self.watches[watch.id] = held
        touch(self._commands, watch.id, lambda: saved.spec.command, KEPT_COMMANDS)
        self.context.link.add(watch)
        if saved.spec.job:
            self._tell_host("follow", saved.spec.job, **{"from": saved.job_cursor})

    def _follow_job(self, held: AgentWatch, now: Timestamp) -> None:
        if not (job := self.jobs.get(held.spec.job or "")):
            return
        # If a reminder has released the wait, it must not be withdrawn before the model has read it.
        if job.foreground == held.spec.foreground:
            held.unchanged_at = now
        elif job.foreground or now - held.unchanged_at >= READ_WITHIN_S:
            self._change(held, held.spec.model_copy(update={"foreground": job.foreground}), [], held.saved.process)
        if not held.tree or held.tree.members:
            held.alive_at = now
        elif now - held.alive_at >= TOLD_WITHIN_S and held.spec.automatic:
            self.job_ended(JobEnded(op="job_end", session=self.id, job=job.job, handed_on=True))

    def _sample(self, held: AgentWatch) -> None:
        """Start to, once there is a process. A job may be known a moment before it has one."""
        job = self.jobs.get(held.spec.job or "")
        root = held.saved.process
        if job and not root and not held.tree and held.sought < MAX_SOUGHT:
            root = find_root(job)
            held.sought = held.sought + 1
        if root and not (held.tree and held.tree.root == root):
            held.tree, past = Tree(root, job.mark if job else None), Past.READ if held.resumed else Past.MAY_BE_OLD
            if job and job.path:
                output = os.path.realpath(job.path)
            else:
                output = ""
            with self.context.link.settled([]):
                held.watch.add_processes(held.tree, self.context.settings.link, past, output)

    def _change(self, held: AgentWatch, spec: Started, logs: list[str], process: ProcessId | None) -> None:
        new_logs = [path for path in logs if path not in held.saved.logs]
        held.saved.spec, held.saved.process, held.saved.logs = spec, process, [*held.saved.logs, *new_logs]
        with self.context.link.settled([]):
            held.watch.follow_process(process)
            if new_logs:
                held.logs += [held.watch.add_logs(new_logs)]
            held.watch.start(spec)

    def _end(self, held: AgentWatch, ending: Ended) -> None:
        self._tell_host("unfollow", held.spec.job or "")
        self.context.link.end(ending)
        del self.watches[held.watch.id]
        self.save()

    def _of_job(self, job: str | None) -> AgentWatch | None:
        return next((held for held in self.watches.values() if held.spec.job == job), None)

    def _of_sources(self, logs: list[str], process: ProcessId | None) -> AgentWatch | None:
        jobless = (held for held in self.watches.values() if not held.spec.job and not held.watch.ended)
        return next((held for held in jobless if (held.saved.logs, held.saved.process) == (logs, process)), None)

    def _tell_host(self, op: str, job: str, **more: Any) -> None:
        self.context.write({"op": op, "session": self.id, "job": job, **more})
