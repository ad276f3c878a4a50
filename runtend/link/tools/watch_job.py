"""The tool that starts a watch or changes one, and that waits for a line or a port without polling."""

import logging
import time
from contextlib import suppress

from pydantic import Field

from runtend.compat import FutureTimeoutError
from runtend.errors import RuntendError
from runtend.link.bridge.job_process import SAME_START_S, is_watched_inside
from runtend.link.bridge.protocol import HostJob
from runtend.link.bridge.session import AgentSession
from runtend.link.bridge.watch_request import WatchRequest
from runtend.link.goals.kept_lines import KeptLines
from runtend.link.starting import new_goal
from runtend.link.tools.refusals import ToolError, from_monitor
from runtend.link.tools.tool import Arguments, Caller, Tool
from runtend.link.tools.watch_refusals import check_pattern, check_request
from runtend.protocol.client import MonitorApi
from runtend.protocol.events import Goal, Started
from runtend.protocol.limits import MAX_FILES
from runtend.protocol.status import WatchStatus
from runtend.protocol.wording.for_agent import report_on
from runtend.protocol.wording.new_watch import NewWatch, describe_new_watch
from runtend.system.process import ProcessId
from runtend.system.waiting import wait_until, within
from runtend.text.display import brief
from runtend.text.patterns import LinePattern

log = logging.getLogger(__name__)

NEW_WATCH_WAIT_S = 1
ALREADY_OVER_WITHIN_S = 1.2  # A wait that ends this soon is answered by the call itself, which saves a turn.


class WatchJobArguments(Arguments):
    job_id: str | None = None
    purpose: str = Field(default="", description="What the job does; needed unless waiting")
    log_paths: list[str] = Field(default=[], max_length=MAX_FILES, description="Absolute; globs work")
    pid: int | None = Field(default=None, gt=0)
    allow_stop: bool = Field(default=False, description="Kill it if hopeless")
    quiet_for_s: float | None = Field(default=None, gt=0, description="Seconds of silence that are normal")
    service: bool | None = Field(default=None, description="It is a server")
    until: str | None = None
    ready: bool = False


def watch_job(asked: WatchJobArguments, caller: Caller) -> str:
    session = caller.session
    with session.lock:
        session.jobs.watch_escapes(time.time())  # The call may name what the command before it has left running.
        request = _request_of(asked, session)
        ended_watch = _ended_watch(request, session)
    if ended_watch:
        return _describe_ended(ended_watch, request.until, caller)

    with session.lock:
        check_request(request, session)
    is_watched = bool(request.job and not request.logs and is_watched_inside(request.job))
    if request.goal:
        request.only_for_goal = is_watched
        return _wait_for_goal(request, request.goal, caller)
    if is_watched:
        return "`runtend run` already watches this job for this session; watch_status lists the watch."
    return describe_new_watch(_start(request, caller), time.time())


def _request_of(asked: WatchJobArguments, session: AgentSession) -> WatchRequest:
    if not (asked.purpose or asked.until or asked.ready):
        raise ToolError("INVALID_ARGUMENTS", "give purpose, until or ready")
    if asked.until:
        check_pattern(asked.until)
    request = WatchRequest(
        purpose=asked.purpose,
        logs=asked.log_paths,
        allow_stop=asked.allow_stop,
        quiet_for_s=asked.quiet_for_s,
        service=asked.service,
        until=asked.until or "",
    )
    if asked.pid:
        request.process = _running_process(asked.pid)
    if asked.job_id:
        _name_the_job(request, asked.job_id, session)

    # To ask after a job that has ended is to wait for its end, and that wait is over at once.
    if asked.until or asked.ready or _is_only_of_an_ended_job(request):
        request.goal = new_goal(request.until, session.context.redactor, ready=asked.ready)
    if asked.until and request.job:
        request.logs_since = request.job.started_at - SAME_START_S
    return request


def _running_process(pid: int) -> ProcessId:
    process = ProcessId.of(pid)
    if not (process and process.find()):
        raise ToolError("PID_NOT_FOUND", f"no process {pid} is running; a sandbox has ids of its own")
    return process


def _name_the_job(request: WatchRequest, name: str, session: AgentSession) -> None:
    """Fill in what `name` stands for: a job of the host's, or a watch."""
    watch = session.watches.get(name) or session.watches.of_job(name)
    if name in session.jobs.running:
        request.job = session.jobs.running[name]
    elif watch:
        request.watch = watch.id
        request.job = session.jobs.running.get(watch.spec.job or "")
    elif name in session.jobs.ended:
        _name_the_ended_job(request, session.jobs.ended[name].job, session)
    elif session.watches.command_of(name) is not None:
        request.watch = name  # It has ended.
    else:
        raise ToolError("JOB_NOT_FOUND", f"this session has no job {brief(name, 80)}")


def _name_the_ended_job(request: WatchRequest, job: HostJob, session: AgentSession) -> None:
    left_running = session.watches.got_away_from(job.command)
    if left_running:
        request.watch = left_running.id
    else:
        request.job = job


def _is_only_of_an_ended_job(request: WatchRequest) -> bool:
    """With logs or a process, the job may only have launched the work."""
    return bool(request.job and not request.job.running and not request.logs and not request.process)


def _ended_watch(request: WatchRequest, session: AgentSession) -> str | None:
    if request.job and _is_only_of_an_ended_job(request):
        return session.jobs.ended[request.job.job].watch
    watch = session.watches.get(request.watch or "")
    if not watch or watch.has_ended:
        return request.watch
    return None


def _describe_ended(watch: str, until: str, caller: Caller) -> str:
    session = caller.session
    lines = ["This watch has already ended, so there is nothing to wait for."]
    if until:
        kept = KeptLines(session.context.home, watch, LinePattern(until), session.context.redactor, session.may_read)
        if kept.next_match() is not None:
            lines.append("A line of its output matched until.")
        elif kept.exists:
            lines.append("No line of its kept output matches until.")

    def conclusion() -> WatchStatus:
        wait_until(lambda: caller.monitor.has_concluded(watch), NEW_WATCH_WAIT_S, every_s=0.05)
        return caller.monitor.watch(watch)

    return "\n".join([*lines, report_on(from_monitor(session.id, conclusion), time.time())])


def _wait_for_goal(request: WatchRequest, goal: Goal, caller: Caller) -> str:
    session = caller.session
    deadline = time.monotonic() + ALREADY_OVER_WITHIN_S
    with session.open_answers.taking(goal.id) as messages:
        new_watch = _start(request, caller)
        wait_until(lambda: messages, deadline - time.monotonic())
    if not messages:
        return describe_new_watch(new_watch, time.time())

    session.context.link.seen(messages[0].id)
    return messages[0].text


def _start(request: WatchRequest, caller: Caller) -> NewWatch:
    session = caller.session
    with session.lock:
        replaced = session.watches.open_goal(request)
        spec = session.watches.watch(request)
        unsure_logs = session.watches.logs_of_unsure_start(spec, request)

    sources = list(request.logs)
    if spec.job:
        sources.insert(0, f"the output of {spec.job}")
    return NewWatch(
        spec=spec,
        sources=sources,
        status=_wait_for_schedule(spec, caller.monitor),
        mode=session.mode,
        first_check_s=session.context.settings.watch.first_check_s,
        replaced=replaced,
        unsure_logs=unsure_logs,
        is_subagents=session.main is not None,
    )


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
        "Watch a running job, logs or a pid. Wakes you when a line matches `until` (a regex), a port opens (`ready`), "
        "or the job ends first."
    ),
    arguments=WatchJobArguments,
    answer=watch_job,
    stop_argument="allow_stop",
    needs_running_job=True,
)
