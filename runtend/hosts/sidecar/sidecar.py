"""Keeps a host's sessions, and passes its hooks and tool calls on to them and to the link."""

import itertools
import logging
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Generic, TypeVar

from runtend.compat import FutureTimeoutError
from runtend.hosts.host import Host
from runtend.hosts.sidecar.hook import BEFORE_TOOL, END_OF_TURN, PROMPT, Hook, HookAnswer
from runtend.hosts.sidecar.session import HostSession
from runtend.link.bridge import orders, protocol
from runtend.link.bridge.bridge import Bridge
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.processes.marks import ShellVariables
from runtend.link.sessions.host_judge import Written
from runtend.link.tools.refusals import ToolError
from runtend.link.tools.tool import AnyTool
from runtend.protocol.events import Mode, Seconds, Timestamp
from runtend.system.home import Home
from runtend.system.settings_file import LiveSettings
from runtend.system.waiting import wait_until

log = logging.getLogger(__name__)

STEP_S = 0.2
HOOK_PATIENCE_S = 0.05
FIRST_HOOK_PATIENCE_S = 2  # The first hook opens its session, and there may never be another.
EXAMINING_PATIENCE_S = 2  # After that, a reminder about a filtered check goes with a later step.
FILTERED_HOOK_PATIENCE_S = 0.5
CALL_PATIENCE_S = 8
JOB_PATIENCE_S = 1.5  # A job that has just been started takes a moment to appear in the transcript.
JUST_NOW_S = 0.5
LATE_HOOK_S = 30  # A session's first hooks miss us if we are still starting.
SUBAGENT_IDLE_S = 3

Session = TypeVar("Session", bound=HostSession)


class Sidecar(ABC, Generic[Session]):
    """Serves any number of sessions at once, each from its first hook until it ends."""

    job_name: str  # What the model is told that `job_id` is, such as "a background task's id".

    def __init__(self, host: Host, home: Home, mode: Mode | None, plugin: Path, since: Timestamp) -> None:
        """`plugin` is the folder that it was installed in. Rows from before `since` are an earlier run's."""
        self.host = host
        self.settings = LiveSettings(home)
        self._plugin = plugin
        self._since = since

        self._lock = threading.RLock()
        # Other threads queue their work here, so that none of them ever needs the lock.
        self._work: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._sessions: dict[str, Session] = {}
        self._left: set[str] = set()  # Sessions that have been closed or refused.
        self._rested: dict[str, Timestamp] = {}  # Subagents that were closed for being idle, and when.
        self._about_to_call = ""  # The session whose hook last announced a call of one of our tools.
        self._answers: dict[int, Future[orders.ToolAnswer]] = {}
        self._call_numbers = itertools.count()

        client = Client(choose_target(home))
        variables = ShellVariables(host.session_variable, host.command_variable)
        self._bridge = Bridge(
            host.name,
            mode,
            home,
            self.settings,
            client,
            self._take_order,
            ask_model=self.ask_model,
            variables=variables,
        )

    @abstractmethod
    def new_session(self) -> Session: ...

    @abstractmethod
    def ask_model(self, system: str, text: str, timeout_s: Seconds) -> Written:
        """Ask the model of the host that started this process."""

    def caller_in(self, meta: dict[str, Any]) -> str:
        """Return the session or subagent that an MCP request's `_meta` names, if this host names one there."""
        return ""

    def ended_call(self, hook: Hook) -> protocol.CallEnded | None:
        """Return the command whose end this hook tells of, if it does. This comes without the lock."""
        return None

    def connected(self) -> None:
        """Learn that the host has listed our tools, and that its hooks reach us from now on."""

    def start(self) -> None:
        self._bridge.start()
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._step()
            self._bridge.close(with_host=True)
            for session in self._sessions.values():
                session.leave()

    def hook(self, hook: Hook) -> HookAnswer:
        """Answer a hook. The host is waiting, so if we are busy, the messages go with a later one."""
        if self._look_behind_a_filter(hook):
            patience_s = FILTERED_HOOK_PATIENCE_S
        elif hook.caller in self._sessions:
            patience_s = HOOK_PATIENCE_S
        else:
            patience_s = FIRST_HOOK_PATIENCE_S
        if not self._lock.acquire(timeout=patience_s):
            return HookAnswer()
        try:
            return self._answer_hook(hook)
        finally:
            self._lock.release()

    def call(self, caller: str, tool: AnyTool, arguments: dict[str, Any]) -> orders.ToolAnswer:
        """Have the link answer a tool call. Raise `ToolError` if it cannot be asked, or does not answer."""
        session = self._calling_session(caller)
        if not session:
            raise ToolError("NOT_MONITORED", "runtend is disabled here, or your user has not trusted its hooks")

        job = arguments.get("job_id")
        if isinstance(job, int | str):  # A model gives an id that looks like a number as a number.
            arguments = arguments | {"job_id": str(job)}
            if tool.needs_running_job:
                wait_until(lambda: str(job) in session.jobs or str(job) in session.ended_jobs, JOB_PATIENCE_S)
        elif tool.needs_running_job:  # The command that has begun its log comes before this call in the transcript.
            wait_until(lambda: session.has_read_a_call_of(tool.name), JOB_PATIENCE_S)

        number = next(self._call_numbers)
        self._answers[number] = Future()
        try:
            with self._lock:
                session.step()
                self._bridge.hear(protocol.ToolCall(session=session.id, id=number, tool=tool.name, arguments=arguments))
            return self._answers[number].result(CALL_PATIENCE_S)
        except FutureTimeoutError:
            log.warning("the link did not answer a call of %s in time", tool.name)
            raise ToolError("MONITOR_UNAVAILABLE", "no answer") from None
        finally:
            del self._answers[number]

    def _look_behind_a_filter(self, hook: Hook) -> bool:
        """Return whether the hook's command has left a copy, once any reminder about that is in its session's inbox."""
        call = self.ended_call(hook)
        if not call:
            return False
        done = threading.Event()
        # It is queued, so that it comes after the link's orders.
        if not self._bridge.examine(call, lambda: self._work.put(done.set)):
            return False
        done.wait(EXAMINING_PATIENCE_S)
        return True

    def _answer_hook(self, hook: Hook) -> HookAnswer:
        if hook.event == BEFORE_TOOL:
            self._about_to_call = hook.caller
        session = self._sessions.get(hook.caller) or self._open(hook)
        if not session:
            return HookAnswer()

        self._gather_for_person()
        if hook.event == END_OF_TURN:  # The model takes no further step, so it would not read anything.
            return HookAnswer(for_person=session.take_for_person())
        return HookAnswer(session.take_for_model(hook), session.take_for_person())

    def _calling_session(self, caller: str) -> Session | None:
        return self._sessions.get(caller or self._about_to_call)

    def _open(self, hook: Hook) -> Session | None:
        if hook.agent:
            return self._open_subagent(hook)
        if hook.session not in self._left:
            return self._begin(self._session_to_open(), hook, time.time() - LATE_HOOK_S)
        if hook.event != PROMPT:  # Only a new prompt reopens it: its user has gone, or has disabled runtend.
            return None
        # What it did while we were not following it is not sent, since that may have been private.
        return self._begin(self._session_to_open(), hook, time.time() - JUST_NOW_S)

    def _session_to_open(self) -> Session:
        return self.new_session()

    def _open_subagent(self, hook: Hook) -> Session | None:
        parent_has_left = hook.session in self._left and hook.session not in self._sessions
        if parent_has_left or hook.agent in self._left:
            return None
        since = self._rested.pop(hook.agent, time.time() - LATE_HOOK_S)
        return self._begin(self.new_session(), hook, since)

    def _begin(self, session: Session, hook: Hook, since: Timestamp) -> Session | None:
        if not session.open(hook, max(since, self._since)):
            self._left.add(hook.caller)
            return None
        self._sessions[session.id] = session
        return session

    def _close(self, session: Session, *, with_jobs: bool) -> None:
        del self._sessions[session.id]
        session.close(with_jobs=with_jobs)
        self._left.add(session.id)

    def _rest(self, subagent: Session) -> None:
        """Close a subagent that has finished, in such a way that it opens again if its parent gives it more to do."""
        self._gather_for_person()
        self._rested[subagent.id] = time.time()
        del self._sessions[subagent.id]
        subagent.close(with_jobs=True)

    def _gather_for_person(self) -> None:
        """Move each subagent's lines to its parent, which is what the person looks at."""
        for session in self._sessions.values():
            if session.parent in self._sessions:
                self._sessions[session.parent].for_person |= session.for_person
                session.for_person = {}

    def _run(self) -> None:
        next_step = 0.0
        while True:
            work = self._next_work(until=next_step)
            try:
                with self._lock:
                    if work:
                        work()
                    if time.monotonic() >= next_step:
                        next_step = time.monotonic() + STEP_S
                        self._step()
                        self._bridge.tick()
            except Exception:  # Nothing that a host writes may end the watching.
                log.exception("a step failed")

    def _next_work(self, until: float) -> Callable[[], None] | None:
        try:
            return self._work.get(timeout=max(until - time.monotonic(), 0))
        except queue.Empty:
            return None

    def _step(self) -> None:
        self._gather_for_person()
        for session in list(self._sessions.values()):
            if session.has_ended():
                self._close(session, with_jobs=True)
                continue
            session.step()
            if session.parent and session.idle_since and time.monotonic() - session.idle_since > SUBAGENT_IDLE_S:
                self._rest(session)

    def _take_order(self, order: orders.Order) -> None:
        """Take an order of the link's, on any thread."""
        if isinstance(order, orders.SessionOrder):
            self._work.put(lambda: self._pass_on(order))
        elif isinstance(order, orders.ToolAnswer):
            answer = self._answers.get(order.id)
            if answer:
                answer.set_result(order)

    def _pass_on(self, order: orders.SessionOrder) -> None:
        session = self._sessions.get(order.session)
        if session:
            session.obey(order)
