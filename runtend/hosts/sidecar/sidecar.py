"""The adapter: between a host's hooks and tool calls, its sessions, and the link."""

import itertools
import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from runtend.compat import FutureTimeoutError
from runtend.hosts.sidecar.following import Following
from runtend.hosts.sidecar.host import Event, Hook, Host, Report
from runtend.hosts.sidecar.session import HostSession
from runtend.link.bridge.bridge import Bridge
from runtend.system.waiting import wait_until

log = logging.getLogger(__name__)

STEP_S = 0.2
HOOK_PATIENCE_S = 0.05
CALL_PATIENCE_S = 8
JUST_NOW_S = 0.5
FINISHED_S = 3
LATE_HOOK_S = 30  # A session's first hooks miss us if we are still starting.
JOB_PATIENCE_S = 1.5  # For a job that has just been started to appear in the transcript.


class Sidecar:
    """Claude Code starts one for each session. Codex's daemon shares one among a folder's sessions."""

    def __init__(
        self, kind: type[Host], make_bridge: Callable[[Report], Bridge], since: float, pending_folder: Path
    ) -> None:
        # What other threads have to say waits here, so that none of them ever needs our lock.
        self._work: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._kind = kind
        self._since = since
        self._pending_folder = pending_folder
        self._bridge = make_bridge(self._from_link)
        self._lock = threading.RLock()
        self._sessions: dict[str, HostSession] = {}
        self._left: set[str] = set()  # Sessions that have been closed or refused.
        self._calling = ""
        self._rested: dict[str, float] = {}  # Subagents that were closed for being idle, and when.
        self._calls: dict[int, Future[Event]] = {}
        self._numbers = itertools.count()

    def start(self) -> None:
        self._bridge.start()
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._step()
            self._bridge.close(with_host=True)
            for session in self._sessions.values():
                session.clear_pending_file()

    def connected(self) -> None:
        """Hooks reach us from now on. A prompt that came sooner began a turn that may never bring another."""
        self._work.put(self._catch_up)

    def hook(self, hook: Hook) -> tuple[str, str]:
        """Context for the model, and lines for the person. The host is waiting, so if we are busy they go next time."""
        if not self._lock.acquire(timeout=HOOK_PATIENCE_S if hook.caller in self._sessions else 2):
            return "", ""
        try:
            if hook.event == "PreToolUse":
                self._calling = hook.caller
            if not (session := self._sessions.get(hook.caller) or self._open(hook)):
                return "", ""
            self._gather_for_person()
            return session.on_hook(hook) if hook.event != "Stop" else "", session.take_for_person()
        finally:
            self._lock.release()

    def call(self, caller: str, tool: str, arguments: dict[str, Any]) -> Event:
        """`text` or `error`. With no `caller`, it is the one whose hook has just announced a call."""
        session = self._sessions.get(caller or self._calling) or (self._main() if self._kind.one_session else None)
        if not session:
            return {"error": "NOT_MONITORED: runtend is disabled here, or your user has not trusted its hooks"}
        if isinstance(job := arguments.get("job_id"), int | str):
            arguments = arguments | {"job_id": str(job)}
            wait_until(lambda: tool != "watch_job" or str(job) in session.jobs, JOB_PATIENCE_S)
        number = next(self._numbers)
        answer = Future[Event]()
        self._calls[number] = answer
        with self._lock:
            session.step()
            session.tell("call", id=number, tool=tool, arguments=arguments)
        try:
            return answer.result(CALL_PATIENCE_S)
        except FutureTimeoutError:
            return {"error": "MONITOR_UNAVAILABLE: no answer"}
        finally:
            del self._calls[number]

    def _main(self) -> HostSession | None:
        return next((session for session in self._sessions.values() if not session.parent), None)

    def _catch_up(self) -> None:
        if self._sessions or self._left or not (hook := self._kind.first_hook()):
            return
        # A resumed session has a transcript before its user has said anything.
        if any(is_news for _, _, is_news in Following(hook.transcript, self._since).rows()):
            self._open(hook)

    def _open(self, hook: Hook) -> HostSession | None:
        if hook.agent:  # Claude Code's hooks name the parent's transcript, so its subagents are found by theirs.
            if self._kind.one_session:
                return None
            return self._open_subagent(hook)
        if hook.session in self._left and hook.event != "UserPromptSubmit":
            return None  # A turn that runs on after its user has gone, or one that they keep from us.
        if self._kind.one_session and (session := self._main()):  # After /clear.
            self._close(session, with_jobs=False)
        else:
            session = HostSession(self._kind, self._bridge, self._work.put)
        # What it did while we were not following it is no news, and may have been private.
        since = time.time() - (JUST_NOW_S if hook.session in self._left else LATE_HOOK_S)
        return self._begin(session, hook, since)

    def _open_subagent(self, hook: Hook) -> HostSession | None:
        if hook.agent in self._left or (hook.session in self._left and hook.session not in self._sessions):
            return None
        since = self._rested.pop(hook.agent, time.time() - LATE_HOOK_S)
        return self._begin(HostSession(self._kind, self._bridge, self._work.put), hook, since)

    def _begin(self, session: HostSession, hook: Hook, since: float) -> HostSession | None:
        if not session.open(hook, max(since, self._since), self._pending_folder):
            self._left.add(hook.caller)
            return None
        self._sessions[session.id] = session
        return session

    def _close(self, session: HostSession, *, with_jobs: bool) -> None:
        del self._sessions[session.id]
        session.close(with_jobs=with_jobs)
        self._left.add(session.id)

    def _rest(self, subagent: HostSession) -> None:
        """It has finished, though its parent may give it more to do."""
        self._gather_for_person()
        self._rested[subagent.id] = time.time()
        del self._sessions[subagent.id]
        subagent.close(with_jobs=True)
        subagent.host.leave()
        if self._kind.one_session and (parent := self._main()):  # There its jobs outlive it, and someone must hear.
            for job in subagent.jobs.values():
                parent.host.hear(job | {"foreground": False})

    def _gather_for_person(self) -> None:
        """The person looks at the parent."""
        for session in self._sessions.values():
            if session.parent and (parent := self._sessions.get(session.parent)):
                parent.for_person = parent.for_person | session.for_person
                session.for_person = {}

    def _run(self) -> None:
        next_step = 0.0
        while True:
            try:
                work = self._work.get(timeout=max(next_step - time.monotonic(), 0))
            except queue.Empty:
                work = None
            try:
                with self._lock:
                    if work:
                        work()
                    if time.monotonic() >= next_step:
                        next_step = time.monotonic() + STEP_S
                        self._step()
                        self._bridge.tick()
            except Exception:  # A row of a form that we do not know must not end the watching.
                log.exception("a step failed")

    def _step(self) -> None:
        self._gather_for_person()
        for session in list(self._sessions.values()):
            if session.host.has_ended():
                self._close(session, with_jobs=True)
                continue
            session.step()
            if session.parent and session.yielded_at and time.monotonic() - session.yielded_at > FINISHED_S:
                self._rest(session)
            for hook in session.host.subagents():
                if hook.agent not in self._sessions:
                    self._open_subagent(hook)

    def _from_link(self, message: Event) -> None:
        if message["op"] != "result":
            self._work.put(lambda: self._pass_on(message))
        elif answer := self._calls.get(message["id"]):
            answer.set_result(message)

    def _pass_on(self, message: Event) -> None:
        if session := self._sessions.get(message.get("session", "")):
            session.obey(message)
