"""The agent's tools for watches and status."""

import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from runtend.compat import FutureTimeoutError
from runtend.errors import RefusedError, RuntendError
from runtend.link.bridge.job_process import is_watched_inside
from runtend.link.bridge.session import AgentSession
from runtend.link.connection.client import Client
from runtend.link.tools import specs as tool_specs
from runtend.link.tools.refusals import ToolError, from_monitor
from runtend.protocol.session_text import describe_session
from runtend.protocol.status import SessionStatus, WatchStatus
from runtend.protocol.watch_text import describe_new_watch, describe_watch
from runtend.system.process import ProcessId
from runtend.system.waiting import wait_until, within
from runtend.text.commands import runs_elsewhere
from runtend.text.display import brief

MAX_WATCHES = 64
NEW_WATCH_WAIT_S = 1


def watch_job(asked: tool_specs.WatchJob, session: AgentSession, client: Client) -> str:
    if asked.pid:
        process = ProcessId.of(asked.pid)
    else:
        process = None
    with session.lock:
        _check_target(asked, session, process)
        _check_logs(asked.log_paths, session)
        if asked.allow_stop:
            _check_stoppable(asked, session)
        if asked.job_id and not asked.log_paths and is_watched_inside(session.jobs[asked.job_id]):
            return "`runtend run` already watches this job for this session; watch_status lists the watch."
        spec = session.watch(asked, process)
    status = None

    def is_scheduled() -> bool:
        nonlocal status
        with suppress(RuntendError):
            found = WatchStatus.model_validate(client.call("GET", f"/v1/watches/{spec.watch}"))
            if (found.next_check_at or found.outcome) and found.purpose == spec.purpose:
                status = found
            else:
                status = None
        return status is not None

    with suppress(FutureTimeoutError):
        within(NEW_WATCH_WAIT_S, lambda: wait_until(is_scheduled, NEW_WATCH_WAIT_S, every_s=0.05))
    sources = [*([f"the output of {asked.job_id}"] if asked.job_id else []), *asked.log_paths]
    first_check_s = session.context.settings.watch.first_check_s
    return describe_new_watch(spec.watch, sources, status, session.mode, first_check_s, time.time())


def _check_target(asked: tool_specs.WatchJob, session: AgentSession, process: ProcessId | None) -> None:
    if not (asked.job_id or asked.log_paths or asked.pid):
        raise ToolError("NOTHING_TO_WATCH", "give job_id, log_paths or pid")
    if asked.job_id and asked.job_id not in session.jobs:
        raise ToolError("JOB_NOT_FOUND", f"this session has no running job {brief(asked.job_id, 80)}")
    if asked.job_id and session.is_excluded(session.jobs[asked.job_id]):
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


def _check_stoppable(asked: tool_specs.WatchJob, session: AgentSession) -> None:
    if not asked.job_id or asked.pid:
        raise ToolError("STOP_NEEDS_JOB", "only a job of this session can be stopped, never a pid")
    if tool := runs_elsewhere(session.jobs[asked.job_id].command):
        raise ToolError("STOP_NOT_LOCAL", f"`{tool}` runs the work elsewhere, so ending it would stop nothing")


def watch_status(name: str | None, session: AgentSession, client: Client) -> str:
    def fetch() -> str:
        status = SessionStatus.model_validate(client.call("GET", f"/v1/sessions/{quote(session.id)}"))
        if not name:
            return describe_session(status, time.time())
        # Only this session's, although the user's token could read more.
        if not (watch := next((watch for watch in status.watches if name in (watch.id, watch.job)), None)):
            raise ToolError("NOT_WATCHED", f"this session has no watch on {brief(name, 80)}; call watch_job")
        detail = WatchStatus.model_validate(client.call("GET", f"/v1/watches/{watch.id}"))
        return describe_watch(detail, time.time())

    return from_monitor(session.id, fetch)


def rate_message(asked: tool_specs.RateMessage, session: AgentSession, client: Client) -> str:
    def send() -> str:
        rating = {"rating": "useful" if asked.useful else "wrong", "agent": session.id}
        try:
            client.call("PUT", f"/v1/feedback/{asked.message_id}", rating)
        except RefusedError as refusal:
            raise ToolError("NOT_RATED", str(refusal)) from None
        if asked.useful:
            return "Noted."
        return "Noted. It will not be repeated, and your user can see and undo this."

    return from_monitor(session.id, send)
