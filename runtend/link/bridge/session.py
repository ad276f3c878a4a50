"""One agent's session on the link's side: its host's jobs, and which of them are watched."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from runtend.detect.bounded import touch
from runtend.link.bridge.agent_watch import AgentWatch
from runtend.link.bridge.auto_watch import Candidates, is_ignored
from runtend.link.bridge.context import Context
from runtend.link.bridge.early_deaths import EarlyDeaths
from runtend.link.bridge.escapes import LOOKS_AFTER_S, Escape, Escapes
from runtend.link.bridge.job_process import find_root, start_of
from runtend.link.bridge.open_answers import OpenAnswers
from runtend.link.bridge.open_needs import OpenNeeds
from runtend.link.bridge.protocol import CallEnded, HostJob, JobEnded, JobOutput, Open
from runtend.link.bridge.session_watches import SessionWatches
from runtend.link.bridge.subagents import Subagents
from runtend.link.bridge.watch_request import WatchRequest
from runtend.link.filtered.drop_box import DropBox
from runtend.link.filtered.examiner import Examiner
from runtend.link.filtered.one_voice import OneVoice
from runtend.link.filtered.reminders import Reminders
from runtend.link.filtered.slot import Slot
from runtend.link.privacy import agent_may_read, touches_excluded
from runtend.link.records.jobs import is_unwatched, job_records
from runtend.link.sessions.raw_events import RawEvent, RawToolResult, RawTurnEnd
from runtend.link.sessions.terminal import Lookout
from runtend.link.sessions.working_tree import WorkingTree
from runtend.link.sources.submissions import AgentSubmissions, JobAddress
from runtend.protocol.events import Reminded, SessionTerminal, Timestamp
from runtend.protocol.messages import GOOD_NEWS, Message
from runtend.text.commands.effects import written_logs

KEPT_ENDED_JOBS = 20


@dataclass
class EndedJob:
    """A job that the agent may yet ask after, not knowing that it has ended."""

    job: HostJob
    watch: str | None = None


class AgentSession:
    """Hold `lock` around every use, unless a method says otherwise."""

    def __init__(
        self,
        opened: Open,
        context: Context,
        lock: threading.RLock,
        parent: "AgentSession | None",
        terminal: SessionTerminal | None,
        record: Callable[[Reminded], None],
    ) -> None:
        self.id = opened.session
        self.cwd = opened.cwd
        self.context = context
        self.lock = lock
        self.tree = WorkingTree(Path(self.cwd))
        self.mode = context.mode
        if not self.mode and context.link.client.target.local:  # A team's default mode is not known here.
            self.mode = context.settings.mode

        self.main: AgentSession | None = None  # For a subagent, the session that its person sees.
        if parent:
            self.main = parent.main or parent
        self.subagents = Subagents()
        self.needs = OpenNeeds()
        self.lookout = Lookout(terminal)
        self._requested_at = time.monotonic()  # This clock stands still while the machine sleeps.

        self.jobs = {job.job: job for job in opened.jobs if job.running}
        self.ended_jobs = {job.job: EndedJob(job) for job in opened.jobs if not job.running}
        self.open_answers = OpenAnswers()
        self._candidates = Candidates(context.redactor)
        for job in self.jobs.values():
            self._candidates.add(job)
        self._submissions = AgentSubmissions()

        # What a subagent leaves running outlasts it, and so is followed for the session that its person sees.
        self._own_ids = {self.id}
        self.escapes = Escapes(context.variables)
        self.early_deaths = EarlyDeaths(self.may_read)
        if self.main:
            self._own_ids.add(self.main.id)
            self.escapes = self.main.escapes
            self.early_deaths = self.main.early_deaths

        self.watches = SessionWatches(opened, context, self.may_read, self.main_id)
        self.watches.resume()
        if opened.succeeds:
            self.watches.take_over(opened.succeeds)
        for earlier in job_records(context.home).all():
            if earlier.is_taken_up_by(self.id):
                self.escapes.note_launches(earlier.command, self._own_ids, time.time())

        self.drop_box = DropBox(context.home, self.id)
        self.one_voice = OneVoice(self.watches.ids_of)
        self.reminders = Reminders(self.id, self.mode, context, self.one_voice, record)
        self.examiner = Examiner([name for name in (self.id, self.main_id) if name], context, self.reminders)

    @property
    def main_id(self) -> str | None:
        if self.main:
            return self.main.id
        return None

    def may_read(self, path: Path) -> bool:
        return agent_may_read(path, self.cwd, self.context.settings.link)

    def is_excluded(self, folder: str) -> bool:
        """Return whether a folder, which may be relative to the session's, is in `link.exclude`."""
        return touches_excluded({"workdir": folder}, self.cwd, self.context.settings.link)

    def is_private(self, event: RawEvent) -> bool:
        """Return whether the event touches something in `link.exclude`."""
        if isinstance(event, RawToolResult) and touches_excluded(event.input, self.cwd, self.context.settings.link):
            return True
        return any(self.is_excluded(place) for place in event.places)

    def note_request(self) -> None:
        self._requested_at = time.monotonic()

    def describe_turn_end(self, end: RawTurnEnd, now: Timestamp) -> RawTurnEnd:
        """Add what only the link knows."""
        awake_s = time.monotonic() - self._requested_at
        return end.model_copy(update={"subagents_are_running": self.subagents.are_running(now), "awake_s": awake_s})

    def note_result(self, result: RawToolResult) -> None:
        """Follow any jobs that this call has submitted to a source, or has left running."""
        command = result.command
        if command:
            submitted = self._submissions.of_call(command, str(result.output))
            self._watch_submitted(submitted, command)
            now = time.time()
            self.escapes.note_command(command, self._own_ids, now)
            folder = Path(self.cwd, str(result.input.get("workdir") or ""))
            self.early_deaths.note_command(command, folder, str(result.output), now)
            if not any(job.command == command for job in self.jobs.values()):
                self.watches.history.note_run(command, folder, now)

    def note_reminder(self, message: Message) -> None:
        """Remember a command in trouble, so that its next run is watched at once, or a wait's end. It needs no lock."""
        command = self.watches.command_of(message.watch)
        if command and message.cause not in GOOD_NEWS:
            self._candidates.note_trouble(command)

        watch = self.watches.get(message.watch)
        if watch and message.goal:
            watch.note_wait_ended(message.goal)

    def claim_slot(self, call: CallEnded) -> Slot | None:
        """Return what the tap has left for this call, unless it must not be read. It needs no lock."""
        slot = self.drop_box.claim(call)
        if self.main and not slot:  # A subagent's commands may know only its parent's id.
            slot = self.main.drop_box.claim(call)
        if not slot or not slot.ticket:
            return None
        if self.is_excluded(slot.ticket.folder) or is_ignored(call.command, self.context.settings.auto_watch):
            slot.close()
            return None
        return slot

    def stop(self, order: Message) -> None:
        """Pass on the monitor's order to stop a job. It needs no lock."""
        watch = self.watches.get(order.watch)
        if watch:
            watch.stop(order)

    def job_began(self, job: HostJob) -> None:
        """Take in a new job, or one that has moved between the foreground and the background."""
        known = self.jobs.get(job.job)
        if known:
            self.jobs[job.job] = known.model_copy(update={"foreground": job.foreground})
        else:
            self.jobs[job.job] = job
            self._candidates.add(job)
            self.escapes.note_kills(job.command, job.started_at)
            if written_logs(job.command):
                self.watches.history.note_run(job.command, Path(self.cwd, job.workdir), time.time(), start_of(job))

    def job_output(self, output: JobOutput) -> None:
        watch = self.watches.of_job(output.job)
        if not watch:
            return
        watch.take_output(output)

        job = self.jobs.get(output.job)
        if job:
            for piece in output.pieces:
                self._submissions.note_output(job.job, job.command, piece.text)

    def job_ended(self, end: JobEnded) -> None:
        job = self.jobs.pop(end.job, None)
        self._candidates.remove(end.job)
        if job and time.time() - job.started_at > LOOKS_AFTER_S[-1]:  # Its call may have returned long ago.
            self.escapes.note_launches(job.command, self._own_ids, time.time())
        watch = self.watches.of_job(end.job)
        if job and not end.handed_on:
            self._remember_ended(job)
        if not watch:
            return
        self.early_deaths.note_watched_call(time.time())
        if end.job in self.ended_jobs:
            self.ended_jobs[end.job].watch = watch.id
        escape = self._heir_of(watch, job)
        if escape:
            watch.go_on_with(escape)
        else:
            watch.job_ended(end)
        self.watches.save()

        if job:
            submitted = self._submissions.of_ended_job(job.job, job.command)
            self._watch_submitted(submitted, job.command)

    def tick(self) -> None:
        now = time.time()
        self.drop_box.collect()
        self.watches.history.tick()
        if self.context.settings.auto_watch.enabled:
            self._watch_due_jobs(now)
        self.watch_escapes(now)
        for watch in self.watches:
            self._follow_job(watch, now)
            watch.drop_ended_goal()
        for watch in self.watches:
            watch.find_processes(self._job_of(watch))
            watch.follow_escape(self.escapes.killed_at, now)
        if self.watches:
            self.watches.save()

    def _watch_due_jobs(self, now: Timestamp) -> None:
        for job in list(self.jobs.values()):
            if not self._candidates.take_if_due(job, self.context.settings.auto_watch, now):
                continue
            if not (self.is_excluded(job.workdir) or self.watches.of_job(job.job) or self._is_unwatched(job)):
                self.watches.watch(WatchRequest(purpose=job.description, job=job, automatic=True))

    def _is_unwatched(self, job: HostJob) -> bool:
        """Return whether a person has ended the job's watch, perhaps under an earlier link."""
        root = find_root(job)
        return root is not None and is_unwatched(root, self.context.home)

    def watch_escapes(self, now: Timestamp) -> None:
        if self.main:
            return
        for escape in self.escapes.find(now):
            self.early_deaths.note_living(escape.files)
            self.watches.history.note_writer(escape)
            if self._may_follow(escape):
                self.watches.watch_escape(escape)
        for log in self.early_deaths.find(self.escapes.killed_at, now):
            if self._is_wanted(log.command, str(log.folder)):
                self.watches.report_early_death(log)

    def _heir_of(self, watch: AgentWatch, job: HostJob | None) -> Escape | None:
        """Return what an ended job has left running, if its watch has been reading that, as in `train & sleep 60`."""
        if not job or not watch.spec.automatic or self.main:
            return None
        left = self.escapes.left_by(job.command, self._own_ids)
        own = [escape for escape in left if watch.has_process(escape.root) and self._may_follow(escape)]
        if len(own) == 1:
            return own[0]
        return None

    def _may_follow(self, escape: Escape) -> bool:
        is_readable = any(self.may_read(Path(file)) for file in escape.files)
        return is_readable and self._is_wanted(escape.command, escape.folder)

    def _is_wanted(self, command: str, folder: str) -> bool:
        """Return whether the settings let a log of this command's be read without being asked for."""
        settings = self.context.settings
        is_automatic = settings.auto_watch.enabled and not is_ignored(command, settings.auto_watch)
        return is_automatic and settings.link.find_files and not self.is_excluded(folder)

    def _watch_submitted(self, submitted: list[JobAddress], command: str) -> None:
        settings = self.context.settings.auto_watch
        if submitted and settings.enabled and not is_ignored(command, settings):
            for address in submitted:
                self.watches.watch_remote(address, command)

    def _follow_job(self, watch: AgentWatch, now: Timestamp) -> None:
        job = self._job_of(watch)
        if not job:
            return
        watch.follow_foreground(job, now)
        if not watch.is_job_long_gone(now):
            return
        if watch.spec.automatic:
            self.job_ended(JobEnded(session=self.id, job=job.job, handed_on=True))
        elif watch.spec.goal or not job.reported:  # The agent may be asleep until it hears of this.
            self.job_ended(JobEnded(session=self.id, job=job.job, unheard=True))

    def _remember_ended(self, job: HostJob) -> None:
        ended = EndedJob(job.model_copy(update={"foreground": False, "running": False}))
        self.ended_jobs.pop(job.job, None)  # A host may use an id again.
        touch(self.ended_jobs, job.job, lambda: ended, KEPT_ENDED_JOBS)

    def _job_of(self, watch: AgentWatch) -> HostJob | None:
        if watch.spec.job:
            return self.jobs.get(watch.spec.job)
        return None
