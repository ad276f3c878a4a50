"""What an agent's watch is to be of, and the `Started` event that tells the monitor so."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from runtend.link.bridge.context import Context
from runtend.link.bridge.protocol import HostJob
from runtend.link.sources.job import RemoteJob
from runtend.link.starting import Work, started_event
from runtend.link.watch import new_id
from runtend.protocol.events import Goal, Seconds, Started, Timestamp
from runtend.system.process import ProcessId


@dataclass
class WatchRequest:
    purpose: str
    command: str = ""
    job: HostJob | None = None
    remote: RemoteJob | None = None
    logs: list[str] = field(default_factory=list)
    process: ProcessId | None = None
    allow_stop: bool = False
    quiet_for_s: Seconds | None = None
    service: bool | None = None
    automatic: bool = False  # Nobody has asked for it.
    got_away_in: str = ""  # The folder of a job that an agent's command has left running.
    goal: Goal | None = None
    until: str = ""  # The goal's pattern, not masked.
    logs_since: Timestamp = 0
    only_for_goal: bool = False  # Another link watches the job, so this watch ends with the wait.
    watch: str | None = None  # The watch to change, if the agent has named it by its own id.


def describe_start(request: WatchRequest, session: str, cwd: str, context: Context) -> Started:
    """Return the event that starts a new watch for this session."""
    job = request.job
    command = request.command
    folder = Path(cwd)
    job_id = None
    if job:
        command = job.command
        folder = folder / job.workdir
        job_id = job.job
    if request.got_away_in:
        folder = Path(request.got_away_in)

    pid = None
    if request.process:
        pid = request.process.pid
    stop_to = None
    if request.allow_stop:
        stop_to = session
    judge_to = None
    if context.settings.judge.provider == "host":
        judge_to = session

    work = Work(request.purpose, command, folder, pid, request.remote, request.service, request.quiet_for_s)
    return started_event(
        work,
        context.redactor,
        context.settings.link,
        at=time.time(),
        watch=new_id("w"),
        session=session,
        job=job_id,
        end_is_seen=job is not None and request.process is None,
        automatic=request.automatic,
        stop_to=stop_to,
        judge_to=judge_to,
        foreground=job is not None and job.foreground,
        got_away=bool(request.got_away_in),
        resumable=True,
        goal=request.goal,
    )
