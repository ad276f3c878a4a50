"""A terminal as a session: one watch, with its messages on standard error."""

import math
import os
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from runtend.detect.jobs.telling.endings import ending as how_it_ended
from runtend.errors import RefusedError, RuntendError, UsageError
from runtend.hosts.terminal.relay.order import Options, announcement
from runtend.hosts.terminal.relayed import Relayed
from runtend.hosts.terminal.screen import Screen
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.desktop import notify_desktop
from runtend.link.link import Link
from runtend.link.privacy import is_disabled, person_may_read, reason_not_to_watch
from runtend.link.processes.found_files import Past
from runtend.link.processes.stopper import stop_tree
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.sessions.agent_shell import agent_session_id, opened_here_at, sandbox_has_no_network
from runtend.link.sessions.project import project_of, repository_of
from runtend.link.sources.job import RemoteJob
from runtend.link.starting import Work, started_event
from runtend.link.watch import LinkWatch, new_id
from runtend.protocol.events import Ended, Seconds, SessionOpened, Timestamp
from runtend.protocol.judging import HostQuestion
from runtend.protocol.messages import STOP_ORDER, Message
from runtend.protocol.settings import Settings
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.system.repair_note import show_repair_notes
from runtend.system.settings_file import LiveSettings
from runtend.system.waiting import wait_until
from runtend.text.commands import runs_elsewhere
from runtend.text.display import duration, printable
from runtend.text.secrets import Redactor

NEW_SESSION_S = 15  # For the link of a session that has just begun to tell the monitor of it.


class LeftOutError(RuntendError):
    """The user has said that this must not be watched."""


def refuse_remote_stop(command: str, options: Options) -> None:
    if options.allow_stop and (tool := runs_elsewhere(command)):
        raise UsageError(f"--allow-stop is refused: `{tool}` runs the work elsewhere, so ending it would stop nothing")


def _live_settings(home: Home) -> Callable[[], Settings]:
    if is_disabled():
        return Settings
    with suppress(FileNotFoundError):
        home.settings_file.stat()  # A home that cannot be entered raises `OSError` here: it is not a bad setting.
    return LiveSettings(home)


def _is_a_terminal(screen: Screen) -> bool:
    """What goes down a pipe may be for a program to read."""
    if isinstance(screen, Relayed):
        return all(output.kind == "terminal" for output in screen.outputs)
    return os.isatty(1) and os.isatty(2)


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:  # It was deleted, which need not matter to the job.
        return Path("/", os.environ.get("PWD", ""))


def _answerer(client: Client, home: Home, settings: Settings, redactor: Redactor) -> Callable[[HostQuestion], None]:
    from runtend.hosts.models import ask_installed  # Most runs never need these.
    from runtend.link.sessions.host_judge import Answerer

    return Answerer(ask_installed, client, home, lambda: settings, redactor).take


class Terminal:
    def __init__(self, options: Options, screen: Screen, process: ProcessId | None = None, name: str = "") -> None:
        """`name` is for the watch, where someone has been told it already."""
        self._home = home = Home.from_environment()
        live_settings = _live_settings(home)
        self.settings = settings = live_settings()
        self._folder = current_folder()
        if reason := reason_not_to_watch(self._folder, settings.link):
            raise LeftOutError(reason)
        if sandbox_has_no_network():
            raise LeftOutError("this sandbox has no network; use the watch_job tool")
        self._options = options
        self._agent = options.session or agent_session_id()
        self._screen = screen
        self._redactor = Redactor(lambda: live_settings().redact.patterns, os.environ)
        self._session = new_id("term")
        self._stoppable: ProcessId | RemoteJob | None = None
        self._stopping: threading.Thread | None = None
        self.before_stopping: Callable[[], object] = lambda: None
        if options.success:
            success = re.compile(options.success)
        else:
            success = None
        intake = Intake(
            name or new_id("w"),
            self._redactor,
            options.encoding,
            success,
            lambda path: person_may_read(path, live_settings().link),
            settings.signatures,
        )
        self.watch = LinkWatch(intake, time.time(), process)
        self.watch.is_attended = lambda: bool(self._agent) or screen.is_attended()
        if (local := (target := choose_target(home)).local) and (problem := local.cannot_run(settings)):
            raise LeftOutError(problem)
        self.link = Link(Client(target), settings, self)
        self._rings = not (target.local and settings.escalation.default)
        if options.notify:
            self._notify_over_s = 0
        else:
            self._notify_over_s = settings.escalation.notify_over_s or math.inf
        self._remote: RemoteJob | None = None
        # Inside an agent's shell, that agent's own link has its model.
        if settings.judge.provider == "host":
            self._judge_to = agent_session_id() or self._session
        else:
            self._judge_to = None
        if self._judge_to == self._session:
            self.link.answer_with(_answerer(self.link.client, home, settings, self._redactor))
            self.link.listen_for(self._session)

    @property
    def monitor(self) -> str:
        """In words, for the first line."""
        if self._agent:
            elsewhere = f"; messages go to session {self._agent}"
        else:
            elsewhere = ""
        return self.link.client.target.name + elsewhere

    def announcement(self) -> list[str]:
        lines = [announcement(self.watch.id, self.monitor)]
        if (local := self.link.client.target.local) and local.has_other_settings():
            lines.append("runtend: it was started with other RUNTEND_ settings; `runtend down` applies yours")
        return lines

    def show(self, text: str) -> bool:
        self.watch.intake.note_own(text)  # Standard error may be a file that we read.
        return self._screen.show(text)

    def follow(self, job: RemoteJob) -> None:
        """Call before `begin`."""
        self._remote = job
        self.watch.add_remote(job)

    def begin(self, command: str, pid: int | None, *, at: Timestamp, relay: int | None = None) -> None:
        """`relay` is the process of `runtend run`, if that started the job."""
        options = self._options
        machine = socket.gethostname()
        cwd = self._redactor.label(str(self._folder), 1000)
        project = self._redactor.label(project_of(self._folder), 200)
        if not self._agent:  # The person asked for this, so it acts whatever the deployment's mode.
            self.link.open_session(
                SessionOpened(
                    at=at,
                    session=self._session,
                    host="terminal",
                    machine=machine,
                    cwd=cwd,
                    mode="act",
                    project=project,
                    repository=repository_of(self._folder, self._home, self._redactor),
                )
            )
        if root := ProcessId.of(pid) if pid else None:
            self.watch.add_processes(
                Tree(root, relay=relay), self.settings.link, Past.MAY_BE_OLD if relay else Past.NEWS
            )
        if options.allow_stop and (root or self._remote):
            self._stoppable = root or self._remote
            self.link.listen_for(self._session)
        self.watch.start(
            started_event(
                Work(options.purpose, command, self._folder, pid, self._remote, options.service, options.quiet_for_s),
                self._redactor,
                self.settings.link,
                at=at,
                watch=self.watch.id,
                session=self._agent or self._session,
                in_terminal=not self._agent,
                notify=options.notify,
                stop_to=self._session if self._stoppable else None,
                judge_to=self._judge_to,
                end_is_seen=relay is not None and not options.session,
            )
        )
        self.link.add(self.watch)
        self.link.start()
        if self._agent:
            threading.Thread(target=self._check_session, args=(self._agent,), daemon=True).start()

    def leave(self, ending: Ended | None, patience_s: Seconds) -> None:
        if self._stopping:
            self._stopping.join()  # It tells how the job ended, once the whole tree is gone.
        if ending:
            self.link.end(ending)
        end = self.watch.ending
        spec = self.watch.spec
        if end and spec and end.how in ("exited", "vanished") and end.at - spec.at >= self._notify_over_s:
            self._ring(f"{spec.purpose or spec.command} {how_it_ended(end).words}, after {duration(end.at - spec.at)}")
        if not self._agent and _is_a_terminal(self._screen) and self._screen.is_attended():
            show_repair_notes(self._home, lambda note: self.show(f"[runtend] notice: {printable(note)}"))
        self.link.leave(self.watch.id, patience_s)

    def deliver(self, message: Message) -> None:
        if self.show("\n".join(map(printable, message.text.split("\n")))):
            self.link.acknowledge(message.id, "seen" if self._screen.is_attended() else "delivered")
        if message.kind != "notice":
            self._ring(message.summary)
        # The monitor's word is not enough: this link must have offered this job.
        if message.cause == STOP_ORDER and message.watch == self.watch.id and self._stoppable and not self._stopping:
            self._stopping = threading.Thread(target=self._stop, args=(self._stoppable,), daemon=True)
            self._stopping.start()

    def withdraw(self, message: Message) -> None:
        """A terminal shows each message at once, so none is left to take back."""

    def notify(self, text: str) -> None:
        self.show(f"[runtend] notice: {printable(text)}")

    def _ring(self, text: str) -> None:
        """For a person who is at this machine, and looking at something else."""
        if self._rings and not self._agent:
            self._screen.ring()
            notify_desktop(text)

    def _stop(self, job: ProcessId | RemoteJob) -> None:
        self.before_stopping()
        self.watch.follow_process(None)
        if isinstance(job, ProcessId):
            survivors = stop_tree(job, self.watch.id)
        else:
            try:
                job.stop()
            except RuntendError as error:
                self.notify(f"the job could not be stopped: {error}")
                return
            survivors = 0
        if survivors:
            outcome = f"{survivors} of the job's processes would not die"
        else:
            outcome = "the job's processes are gone"
        self.show(f"runtend: {outcome}")
        self.link.end(Ended(watch=self.watch.id, at=time.time(), how="stopped", survivors=survivors))

    def _check_session(self, session: str) -> None:
        patience_s = opened_here_at(self._home, session) + NEW_SESSION_S - time.time()
        if not wait_until(lambda: not self._is_unknown(session), patience_s, every_s=1):
            self.notify(f"the monitor knows no session {session} of yours, so nobody may hear of trouble")

    def _is_unknown(self, session: str) -> bool:
        try:
            self.link.client.wait_for_monitor()
            self.link.client.call("GET", f"/v1/sessions/{session}")
        except RuntendError as error:
            return isinstance(error, RefusedError) and error.status == 404
        return False
