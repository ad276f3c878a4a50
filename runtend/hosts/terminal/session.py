"""A terminal as a session: one watch, with its messages on standard error."""

import os
import re
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from runtend.hosts.agent_shell import agent_session_id
from runtend.hosts.terminal.agent_check import stays_unknown
from runtend.hosts.terminal.bell import Bell
from runtend.hosts.terminal.refusals import check_monitor, check_place
from runtend.hosts.terminal.relay.order import Options, announcement
from runtend.hosts.terminal.screen import Screen
from runtend.hosts.terminal.stopping import StopOffer
from runtend.link.connection.client import Client
from runtend.link.connection.target import choose_target
from runtend.link.kept.keeper import Keeper
from runtend.link.link import Link
from runtend.link.privacy import is_disabled, person_may_read
from runtend.link.processes.files.found_files import Past
from runtend.link.processes.tree import Tree
from runtend.link.reading.intake import Intake
from runtend.link.records.recorder import Recorder
from runtend.link.sessions.project import project_of, repository_of
from runtend.link.sources.job import RemoteJob
from runtend.link.starting import Work, new_goal, started_event
from runtend.link.watch import LinkWatch, new_id
from runtend.protocol.events import Ended, Seconds, SessionOpened, Started, Timestamp
from runtend.protocol.messages import GOAL_REACHED, Message
from runtend.protocol.settings import Settings
from runtend.protocol.wording.goal import reached_words
from runtend.system.home import Home
from runtend.system.process import ProcessId
from runtend.system.repair_note import show_repair_notes
from runtend.system.settings_file import LiveSettings
from runtend.text.display import printable
from runtend.text.secrets import Redactor


class Terminal:
    """In an agent's shell the watch belongs to that agent's session. Otherwise the terminal opens one of its own."""

    def __init__(self, options: Options, screen: Screen, process: ProcessId | None = None, name: str = "") -> None:
        """`name` is the watch's id, if someone has been told it already."""
        self._options = options
        self._screen = screen
        self._home = Home.from_environment()
        self._live_settings = _live_settings(self._home)
        self.settings = self._live_settings()
        self._folder = current_folder()
        check_place(self._folder, self.settings)

        self._agent = options.session or agent_session_id()
        self._session = new_id("term")
        self._redactor = Redactor(lambda: self._live_settings().redact.patterns, os.environ)
        self._remote: RemoteJob | None = None
        self._stop_offer: StopOffer | None = None
        self._has_told_of_goal = False
        self.before_stopping: Callable[[], object] = lambda: None
        self.watch = LinkWatch(self._new_intake(name or new_id("w")), time.time(), process)
        self.watch.recorder = Recorder(self._home, self.watch.id)
        self.watch.is_attended = lambda: bool(self._agent) or screen.is_attended()

        target = choose_target(self._home)
        check_monitor(target, self.settings)
        self.link = Link(Client(target), self.settings, self)
        monitor_calls_the_person = target.local and self.settings.escalation.default
        rings = not (monitor_calls_the_person or self._agent)
        self._bell = Bell(screen, self.settings, is_on=rings, for_any_end=options.notify)

        self._judge_to: str | None = None
        if self.settings.judge.provider == "host":
            # Inside an agent's shell, that agent's own link has the model.
            self._judge_to = agent_session_id() or self._session
        if self._judge_to == self._session:
            self._answer_as_judge()

    @property
    def monitor(self) -> str:
        """The words with which the first line says where the watch goes."""
        name = self.link.client.target.name
        if self._agent:
            return f"{name}; messages go to session {self._agent}"
        return name

    def announcement(self) -> list[str]:
        lines = [announcement(self.watch.id, self.monitor)]
        local = self.link.client.target.local
        if local and local.has_other_settings():
            lines.append("runtend: it was started with other RUNTEND_ settings; `runtend down` applies yours")
        return lines

    def show(self, text: str) -> bool:
        self.watch.intake.note_own(text)  # Standard error may be a file that we read.
        return self._screen.show(text)

    def follow(self, job: RemoteJob) -> None:
        """Make a remote job the subject of the watch. Call this before `begin`."""
        self._remote = job
        self.watch.add_remote(job)

    def begin(self, command: str, pid: int | None, *, at: Timestamp, relay: int | None = None) -> None:
        """Start the watch and the link. `relay` is the process of `runtend run`, if that started the job."""
        if not self._agent:
            self._open_own_session(at)
        root = None
        if pid:
            root = ProcessId.of(pid)
        if root:
            self._sample(root, relay)
        stoppable = root or self._remote
        if self._options.allow_stop and stoppable:
            self._offer_to_stop(stoppable)

        spec = self._started(command, pid, at, is_relayed=relay is not None)
        self.watch.start(spec)
        self.watch.seeker.aim(spec.goal, self._options.until or "", self._home)
        self.link.add(self.watch)
        self.link.start()
        if self._agent:
            threading.Thread(target=self._check_agent, args=(self._agent,), daemon=True).start()

    def leave(self, ending: Ended | None, patience_s: Seconds) -> None:
        """Close the link. Give no `ending` if the watch has ended by itself."""
        if self._stop_offer:
            self._stop_offer.wait()
        if ending:
            self.link.end(ending)
        if self.watch.spec and self.watch.ending:
            self._bell.ring_for_end(self.watch.spec, self.watch.ending)
        if self.watch.was_stopped and self.watch.ending:
            self.notify(f"the job {self.watch.ending.words}")
        # What goes down a pipe may be for a program to read, so these notes are only for a terminal.
        if not self._agent and self._screen.is_all_terminal() and self._screen.is_attended():
            show_repair_notes(self._home, lambda note: self.show(_notice(note)))
        self.link.leave(self.watch.id, patience_s)
        self._tell_of_goal_if_the_monitor_has_not()

    def deliver(self, message: Message) -> None:
        lines = [printable(line) for line in message.text.split("\n")]
        if self.show("\n".join(lines)):
            if self._screen.is_attended():
                self.link.acknowledge(message.id, "seen")
            else:
                self.link.acknowledge(message.id, "delivered")
        if message.goal:
            self._has_told_of_goal = True
        if message.cause == GOAL_REACHED:
            self._bell.ring_as_asked(message.summary)
        elif message.kind != "notice":
            self._bell.ring(message.summary)
        if self._stop_offer:
            self._stop_offer.heed(message)

    def withdraw(self, message: Message) -> None:
        """Do nothing: a terminal shows each message at once, so none is left to take back."""

    def notify(self, text: str) -> None:
        self.show(_notice(text))

    def _tell_of_goal_if_the_monitor_has_not(self) -> None:
        """A short job can end before the monitor has started, and this terminal then hears no more from it."""
        spec = self.watch.spec
        if spec and spec.goal and self.watch.seeker.has_reached and not (self._agent or self._has_told_of_goal):
            self.notify(reached_words(spec.goal, []))

    def _new_intake(self, watch: str) -> Intake:
        intake = Intake(watch, self._redactor, self._options.encoding, signatures=self.settings.signatures)
        intake.may_read = lambda path: person_may_read(path, self._live_settings().link)
        intake.keeper = Keeper(self._home, self._live_settings, self._redactor, self._options.encoding)
        if self._options.success:
            intake.success = re.compile(self._options.success)
        return intake

    def _answer_as_judge(self) -> None:
        from runtend.hosts.judging.installed import ask_installed  # Most runs never need these.
        from runtend.link.sessions.host_judge import Answerer

        answerer = Answerer(ask_installed, self.link.client, self._home, lambda: self.settings, self._redactor)
        self.link.answer_with(answerer.take)
        self.link.listen_for(self._session)

    def _open_own_session(self, at: Timestamp) -> None:
        opened = SessionOpened(
            at=at,
            session=self._session,
            host="terminal",
            machine=socket.gethostname(),
            cwd=self._redactor.label(str(self._folder), 1000),
            mode="act",  # The person has asked for this watch, so the deployment's mode does not apply.
            project=self._redactor.label(project_of(self._folder), 200),
            repository=repository_of(self._folder, self._home, self._redactor),
        )
        self.link.open_session(opened)

    def _sample(self, root: ProcessId, relay: int | None) -> None:
        if relay:
            past = Past.MAY_BE_OLD
        else:
            past = Past.NEWS
        self.watch.add_processes(Tree(root, relay=relay), self.settings.link, past)

    def _offer_to_stop(self, job: ProcessId | RemoteJob) -> None:
        self._stop_offer = StopOffer(
            job, self.watch, self.link, before_stopping=self.before_stopping, show=self.show, notify=self.notify
        )
        self.link.listen_for(self._session)

    def _started(self, command: str, pid: int | None, at: Timestamp, *, is_relayed: bool) -> Started:
        options = self._options
        stop_to = None
        if self._stop_offer:
            stop_to = self._session
        goal = None
        if options.until:
            goal = new_goal(options.until, self._redactor)
        return started_event(
            Work(options.purpose, command, self._folder, pid, self._remote, options.service, options.quiet_for_s),
            self._redactor,
            self.settings.link,
            at=at,
            watch=self.watch.id,
            session=self._agent or self._session,
            in_terminal=not self._agent,
            notify=options.notify,
            stop_to=stop_to,
            judge_to=self._judge_to,
            end_is_seen=is_relayed and not options.session,
            goal=goal,
        )

    def _check_agent(self, session: str) -> None:
        if stays_unknown(session, self.link.client, self._home):
            self.notify(f"the monitor knows no session {session} of yours, so nobody may hear of trouble")


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:  # It was deleted, which need not matter to the job.
        return Path("/", os.environ.get("PWD", ""))


def _live_settings(home: Home) -> Callable[[], Settings]:
    if is_disabled():
        return Settings
    with suppress(FileNotFoundError):
        home.settings_file.stat()  # A home that cannot be entered raises `OSError` here: it is not a bad setting.
    return LiveSettings(home)


def _notice(text: str) -> str:
    return f"[runtend] notice: {printable(text)}"
