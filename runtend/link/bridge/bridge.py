"""Between an adapter and the link.

To the adapter it says `ready`, `result`, `deliver`, `withdraw`, `tell`, `follow`, `unfollow`,
`stop`, `halt`, `ask`, `surface` and `closed`.
"""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from runtend.errors import RuntendError
from runtend.hosts.dsh.hatching.family import Families
from runtend.hosts.dsh.surface.cache import SurfaceCache
from runtend.hosts.dsh.surface.planner import Surfaces
from runtend.link.bridge import protocol, registry
from runtend.link.bridge.adapter_model import AdapterModel
from runtend.link.bridge.session import AgentSession, Context
from runtend.link.connection.client import Client
from runtend.link.desktop import notify_desktop
from runtend.link.link import Link
from runtend.link.privacy import reason_not_to_watch, touches_excluded
from runtend.link.processes.taps import TapKeeper
from runtend.link.sessions.host_judge import Answerer, AskModel
from runtend.link.sessions.project import project_of, repository_of
from runtend.link.sessions.session_events import outgoing
from runtend.link.tools import calling as tools
from runtend.link.tools.refusals import ToolError
from runtend.protocol.events import Mode, SessionOpened, Timestamp
from runtend.protocol.messages import FOR_THE_PERSON, STEERS_IGNORED, STOP_ORDER, Message
from runtend.protocol.session_text import recap
from runtend.protocol.settings import Settings
from runtend.protocol.status import SessionStatus
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.system.waiting import wait_until
from runtend.text.display import printable
from runtend.text.secrets import Redactor

log = logging.getLogger(__name__)

FLUSH_S = 1.2
EXIT_S = 5


class Bridge:
    def __init__(
        self,
        host: str,
        mode: Mode | None,
        home: Home,
        settings: Callable[[], Settings],
        client: Client,
        write: Callable[[dict[str, Any]], None],
        ask_model: AskModel | None = None,
    ) -> None:
        """Without `ask_model`, the adapter is asked to call its host's model."""
        self._host = host
        self._write = write
        self._surfaces = Surfaces(SurfaceCache(client.target, settings))
        self._surface_on: bool | None = None
        self._link = Link(client, settings(), self, self._surfaces.cache)
        redactor = Redactor(lambda: settings().redact.patterns, os.environ)
        self._context = Context(home, settings, mode, self._link, redactor, write)
        self._model = AdapterModel(write)
        self._link.answer_with(
            Answerer(ask_model or self._model.ask, client, home, settings, self._context.redactor).take
        )
        self._sessions: dict[str, AgentSession] = {}
        self._left_out: dict[str, str] = {}  # Sessions that must not be watched, and why.
        self._lock = threading.RLock()
        # For sessions' events, and what must follow them. Looking at a working tree takes too long under the lock.
        self._in_order = ThreadPoolExecutor(1)
        self._taps = TapKeeper(home)

    def start(self) -> None:
        registry.prune(self._context.home)
        self._link.start(resuming=True)
        self._announce_surface()
        self._write({"op": "ready"})

    def hear(self, said: bytes | dict[str, Any]) -> None:
        try:
            with self._lock:
                form = protocol.INCOMING
                self._dispatch(form.validate_json(said) if isinstance(said, bytes) else form.validate_python(said))
        except ValidationError as error:  # Its text would quote the line, which is not redacted yet.
            log.error("the adapter sent a line that is not understood: %s", error.errors()[0]["loc"])
        except Exception as error:  # One bad line must not cost every session its watches.
            self._link.impaired(error)

    def tick(self) -> None:
        self._announce_surface()
        self._taps.tick(self._context.settings.auto_watch)
        with self._lock:
            for session in list(self._sessions.values()):
                try:
                    if reason := reason_not_to_watch(Path(session.cwd), self._context.settings.link):
                        self._close(session.id)  # It has been excluded since it opened.
                        self._left_out[session.id] = reason
                    else:
                        session.tick()
                except Exception as error:  # One session's trouble must not cost the others their watches.
                    self._link.impaired(error)

    def close(self, *, with_host: bool = False) -> None:
        with self._lock:
            for session in self._sessions.values():
                session.close()
                if with_host:
                    self._happened(session.id, {"type": "session_end"})
                    self._link.append(session.end_with_host())
            self._in_order.shutdown()
            self._link.flush(FLUSH_S)

    def outlive(self, host: ProcessId) -> None:
        """After `close`. The adapter is unloaded in the same way for a reload as for the host's exit."""
        self._write({"op": "closed"})
        if not any(session.watches for session in self._sessions.values()):
            return
        if wait_until(lambda: not host.is_alive(), EXIT_S, every_s=0.1):
            last = Link(self._link.client, self._context.settings, self)
            last.append([ended for session in self._sessions.values() for ended in session.end_with_host()])
            last.start(resuming=True)
            last.flush(FLUSH_S)

    def deliver(self, message: Message) -> None:
        session = self._sessions.get(message.session)
        if message.cause == STOP_ORDER:
            if session:
                session.stop(message)
            return
        if session and message.kind == "reminder":
            session.note_reminder(message)
        for_person = message.cause in FOR_THE_PERSON
        how = {"wakes": message.kind in ("reminder", "stop"), "shown": message.kind != "notice" or for_person}
        self._write({"op": "deliver", "session": message.session, "id": message.id, "text": message.text, **how})
        if for_person:
            notify_desktop(message.summary)
        if message.cause == STEERS_IGNORED and self._context.settings.supervisor.halt:  # By this machine's own file.
            self._write({"op": "halt", "session": message.session})

    def withdraw(self, message: Message) -> None:
        self._write({"op": "withdraw", "session": message.session, "id": message.id})

    def notify(self, text: str) -> None:
        for session in list(self._sessions):
            self._tell(session, text)

    def _announce_surface(self) -> None:
        """While it is off, the adapter need not ask for plans."""
        if (enabled := self._surfaces.cache.settings().enabled) != self._surface_on:
            self._surface_on = enabled
            self._write({"op": "surface", "enabled": enabled})

    def _tell(self, session: str, text: str) -> None:
        self._write({"op": "tell", "session": session, "text": f"[runtend] notice: {text}"})

    def _dispatch(self, message: protocol.Incoming) -> None:
        if isinstance(message, protocol.Receipt):
            self._acknowledge(message)
        elif isinstance(message, protocol.ModelWrote):
            self._model.hear(message)
        elif isinstance(message, protocol.Open):
            self._open(message)
        elif isinstance(message, protocol.ToolCall):
            threading.Thread(target=self._answer, args=(message,), daemon=True).start()
        elif isinstance(message, protocol.PlanWanted):
            if message.session in self._sessions:
                planned = self._surfaces.plan(message)
            else:
                planned = None
            self._write({"op": "result", "id": message.id, "plan": planned})
        elif isinstance(message, protocol.Close):
            self._close(message.session)
        elif isinstance(message, protocol.NotHatched):
            Families(self._context.home).set_parent(message.session, None)
        elif session := self._sessions.get(message.session):
            self._in_session(session, message)

    def _in_session(self, session: AgentSession, message: protocol.InSession) -> None:
        match message:
            case protocol.JobBegan():
                session.job_began(message)
            case protocol.JobOutput():
                session.job_output(message)
            case protocol.JobEnded():
                session.job_ended(message)
            case protocol.Happened():
                self._happened(session.id, message.event, message.missed)

    def _open(self, opened: protocol.Open) -> None:
        context = self._context
        if reason := reason_not_to_watch(Path(opened.cwd), context.settings.link):
            self._left_out[opened.session] = reason
        elif opened.session not in self._sessions:
            self._link.open_session(
                SessionOpened(
                    at=time.time(),
                    session=opened.session,
                    host=self._host,
                    machine=socket.gethostname(),
                    cwd=context.redactor.label(opened.cwd, 1000),
                    mode=context.mode,
                    project=context.redactor.label(project_of(Path(opened.cwd)), 200),
                    repository=repository_of(Path(opened.cwd), context.home, context.redactor),
                    parent=opened.parent or Families(context.home).parent(opened.session),
                    subagent=opened.parent is not None,
                    host_judges=context.settings.judge.provider == "host",
                    supervised=not context.settings.link.jobs_only,
                )
            )
            session = self._sessions[opened.session] = AgentSession(opened, context, self._lock)
            if session.cwd and not context.settings.link.jobs_only:
                self._in_order.submit(session.tree.changed)

    def _close(self, name: str) -> None:
        self._left_out.pop(name, None)
        self._surfaces.forget(name)
        if name in self._sessions:
            self._happened(name, {"type": "session_end"})
            self._sessions.pop(name).close()
            self._link.close_session(name)

    def _happened(self, session: str, event: dict[str, Any], missed: int = 0) -> None:
        if event.get("type") == "compaction":
            threading.Thread(target=self._recap, args=(session,), daemon=True).start()
        settings = self._context.settings.link
        cwd = self._sessions[session].cwd
        places = [event.get("input"), *({"workdir": place} for place in event.get("places", ()))]
        if any(touches_excluded(place, cwd, settings) for place in places):
            return
        if isinstance(given := event.get("input"), dict) and "sbatch" in str(
            command := given.get("command") or given.get("cmd")
        ):
            self._sessions[session].note_submissions(str(command), str(event.get("output")))
        if settings.jobs_only:
            return
        self._in_order.submit(self._send_event, self._sessions[session], event, missed, time.time())

    def _send_event(self, session: AgentSession, event: dict[str, Any], missed: int, at: Timestamp) -> None:
        made = partial(outgoing, session=session.id, at=at, redactor=self._context.redactor)
        try:
            if event.get("type") == "tool_result" and session.cwd:
                event = event | {"tree_changed": session.tree.changed()}
            try:
                events = [made(event)]
            except ValidationError:
                events = []
                missed = missed + 1
            self._link.append([made({"type": "missed", "count": missed}), *events] if missed else events)
        except Exception as error:
            self._link.impaired(error)

    def _acknowledge(self, receipt: protocol.Receipt) -> None:
        if receipt.op == "seen":  # Steps that it overtook would count as taken after the model had seen the message.
            self._in_order.submit(self._send_seen, receipt.message, time.time())
        else:
            self._link.acknowledge(receipt.message, receipt.op)

    def _send_seen(self, message: str, at: Timestamp) -> None:
        try:
            self._link.acknowledge(message, "seen", at)
        except Exception as error:
            self._link.impaired(error)

    def _recap(self, session: str) -> None:
        """A compaction may have dropped all that the agent knew of its watches."""
        with suppress(RuntendError):
            status = SessionStatus.model_validate(self._link.client.call("GET", f"/v1/sessions/{session}"))
            if text := recap(status):
                self._tell(session, text)

    def _answer(self, call: protocol.ToolCall) -> None:
        try:
            self._in_order.submit(lambda: None).result()  # A harvest must come after the events before it.
            if not (session := self._sessions.get(call.session)):
                raise ToolError("NOT_MONITORED", self._left_out.get(call.session, "the link has no such session"))
            result = tools.answer(call, session)
        except ToolError as error:
            result = {"error": str(error)}
        except Exception as error:
            result = {"error": f"LINK_FAILED: {type(error).__name__}: {printable(str(error))[:200]}"}
        self._write({"op": "result", "id": call.id, **result})
