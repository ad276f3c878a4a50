"""What `watch_job` refuses, and why. It promises nothing that the link could not see."""

from pathlib import Path

from runtend.link.bridge.session import AgentSession
from runtend.link.bridge.watch_request import WatchRequest
from runtend.link.tools.refusals import ToolError
from runtend.text.commands import runs_elsewhere, runs_in_a_container, written_files
from runtend.text.display import brief
from runtend.text.patterns import BadPatternError, LinePattern

MAX_WATCHES = 64


def check_pattern(until: str) -> None:
    try:
        LinePattern(until)
    except BadPatternError as error:
        raise ToolError("INVALID_ARGUMENTS", f"until: {error}") from None


def check_request(request: WatchRequest, session: AgentSession) -> None:
    if not (request.job or request.watch or request.logs or request.process):
        raise ToolError("NOTHING_TO_WATCH", "give job_id, log_paths or pid")
    if request.job and session.is_excluded(request.job.workdir):
        raise ToolError("NOT_MONITORED", "the job's folder is in link.exclude")
    if len(session.watches) >= MAX_WATCHES:
        raise ToolError("TOO_MANY_WATCHES", f"a session can have {MAX_WATCHES}")

    _check_logs(request.logs, session)
    if request.allow_stop:
        _check_stoppable(request)
    if request.until:
        _check_until(request)
    elif request.goal and request.goal.ready:
        _check_ready(request, session)


def _check_logs(paths: list[str], session: AgentSession) -> None:
    for path in paths:
        if "\0" in path or not Path(path).is_absolute():
            raise ToolError("PATH_NOT_ABSOLUTE", brief(path, 200))
        if not session.may_read(Path(path)):
            places = "this session's folder, the temp folder or link.readable_roots"
            raise ToolError("PATH_NOT_ALLOWED", f"{brief(path, 200)} is excluded, or not under {places}")


def _check_stoppable(request: WatchRequest) -> None:
    if not request.job or request.process:
        raise ToolError("STOP_NEEDS_JOB", "only a job of this session can be stopped, never a pid")
    program = runs_elsewhere(request.job.command)
    if program:
        raise ToolError("STOP_NOT_LOCAL", f"`{program}` runs the work elsewhere, so ending it would stop nothing")


def _check_until(request: WatchRequest) -> None:
    job = request.job
    if job and not job.reported and not request.logs and not written_files(job.command):
        raise ToolError("OUTPUT_NOT_VISIBLE", "this host shows runtend a job's output only as you poll; give log_paths")


def _check_ready(request: WatchRequest, session: AgentSession) -> None:
    watch = session.watches.find_same(request)
    is_remote = watch is not None and watch.saved.remote is not None
    if is_remote or (request.job and runs_in_a_container(request.job.command)):
        raise ToolError("PORT_NOT_VISIBLE", "the work runs in a container or elsewhere; give until for its ready line")
    has_process = watch is not None and watch.saved.process is not None
    if not (has_process or request.process or request.job):
        raise ToolError("PORT_NOT_VISIBLE", "ready needs job_id or pid; for a log, give until")
