"""The tool that starts a watch, or changes one."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from runtend.compat import FutureTimeoutError
from runtend.errors import RuntendError
from runtend.link.bridge.job_process import is_watched_inside
from runtend.link.bridge.session import AgentSession
from runtend.link.bridge.watch_request import WatchRequest
from runtend.link.tools.refusals import ToolError
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.protocol.client import MonitorApi
from runtend.protocol.events import Started
from runtend.protocol.limits import MAX_FILES
from runtend.protocol.status import WatchStatus
from runtend.protocol.wording.watch import describe_new_watch
from runtend.system.process import ProcessId
from runtend.system.waiting import wait_until, within
from runtend.text.commands import runs_elsewhere
from runtend.text.display import brief

log = logging.getLogger(__name__)

MAX_WATCHES = 64
NEW_WATCH_WAIT_S = 1


class WatchJobArguments(Arguments):
    job_id: str | None = Field(default=None, description="A background job of this session")
    purpose: str = Field(min_length=1, description="What the job is for, and anything you want to be told of")
    log_paths: list[str] = Field(default=[], max_length=MAX_FILES, description="Absolute paths or globs")
    pid: int | None = Field(default=None, gt=0, description="A process whose end you want to hear of")
    allow_stop: bool = Field(default=False, description="Let the monitor end the job if it is lost. Needs job_id")
    quiet_for_s: float | None = Field(default=None, gt=0, description="How long it may be silent")
    service: bool | None = Field(default=None, description="A server may be silent and log errors. Omit if unsure")


def watch_job(asked: WatchJobArguments, caller: Caller) -> str:
    session = caller.session
    request = WatchRequest(
        purpose=asked.purpose,
        logs=asked.log_paths,
        allow_stop=asked.allow_stop,
        quiet_for_s=asked.quiet_for_s,
        service=asked.service,
    )
    if asked.pid:
        request.process = ProcessId.of(asked.pid)

    with session.lock:
        _check_target(asked, session, request.process)
        _check_logs(asked.log_paths, session)
        if asked.allow_stop:
            _check_stoppable(asked, session)
        if asked.job_id:
            request.job = session.jobs[asked.job_id]
        if request.job and not request.logs and is_watched_inside(request.job):
            return "`runtend run` already watches this job for this session; watch_status lists the watch."
        spec = session.watches.watch(request)

    sources = list(asked.log_paths)
    if asked.job_id:
        sources.insert(0, f"the output of {asked.job_id}")
    status = _wait_for_schedule(spec, caller.monitor)
    first_check_s = session.context.settings.watch.first_check_s
    return describe_new_watch(spec.watch, sources, status, session.mode, first_check_s, time.time())


def _check_target(asked: WatchJobArguments, session: AgentSession, process: ProcessId | None) -> None:
    if not (asked.job_id or asked.log_paths or asked.pid):
        raise ToolError("NOTHING_TO_WATCH", "give job_id, log_paths or pid")
    if asked.job_id and asked.job_id not in session.jobs:
        raise ToolError("JOB_NOT_FOUND", f"this session has no running job {brief(asked.job_id, 80)}")
    if asked.job_id and session.is_excluded(session.jobs[asked.job_id].workdir):
        raise ToolError("NOT_MONITORED", "the job's folder is in link.exclude")
    if asked.pid and not (process and process.find()):
        raise ToolError("PID_NOT_FOUND", f"no process {asked.pid} is running; a sandbox has ids of its own")
    if len(session.watches) >= MAX_WATCHES:
        raise ToolError("TOO_MANY_WATCHES", f"a session can have {MAX_WATCHES}")


def _check_logs(paths: list[str], session: AgentSession) -> None:
    for path in paths:
        if "\0" in path or not Path(path).is_absolute():
            raise ToolError("PATH_NOT_ABSOLUTE", brief(path, 200))
        if not session.may_read(Path(path)):
            places = "this session's folder, the temp folder or link.readable_roots"
            raise ToolError("PATH_NOT_ALLOWED", f"{brief(path, 200)} is excluded, or not under {places}")


def _check_stoppable(asked: WatchJobArguments, session: AgentSession) -> None:
    if not asked.job_id or asked.pid:
        raise ToolError("STOP_NEEDS_JOB", "only a job of this session can be stopped, never a pid")
    program = runs_elsewhere(session.jobs[asked.job_id].command)
    if program:
        raise ToolError("STOP_NOT_LOCAL", f"`{program}` runs the work elsewhere, so ending it would stop nothing")


def _wait_for_schedule(spec: Started, monitor: MonitorApi) -> WatchStatus | None:
    """Return the watch's status once the monitor has taken it up, or None if that takes more than a moment."""
    status = None

    def is_scheduled() -> bool:
        nonlocal status
        status = _status_if_scheduled(spec, monitor)
        return status is not None

    with suppress(FutureTimeoutError):  # A monitor that hangs must not hold the agent up.
        within(NEW_WATCH_WAIT_S, lambda: wait_until(is_scheduled, NEW_WATCH_WAIT_S, every_s=0.05))
    return status


def _status_if_scheduled(spec: Started, monitor: MonitorApi) -> WatchStatus | None:
    try:
        status = monitor.watch(spec.watch)
    except RuntendError:
        log.debug("the monitor has no status of a new watch yet", exc_info=True)
        return None
    is_current = status.purpose == spec.purpose  # A changed watch has its earlier status for a moment.
    if is_current and (status.next_check_at or status.outcome):
        return status
    return None


TOOL = Tool(
    name="watch_job",
    description=(
        "Have a running job watched for crashes, NaN losses, stalls and prompts. Returns at once, and never starts a "
        "command. Give job_id, log_paths, pid, or several."
    ),
    arguments=WatchJobArguments,
    answer=watch_job,
    stop_argument="allow_stop",
    needs_running_job=True,
)
