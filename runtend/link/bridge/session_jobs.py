"""The jobs that a host runs for one session, what they leave running, and which of these are watched."""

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
from runtend.link.bridge.protocol import HostJob, JobEnded, JobOutput, Open
from runtend.link.bridge.session_watches import SessionWatches
from runtend.link.bridge.watch_request import WatchRequest
from runtend.link.records.jobs import is_unwatched, job_records
from runtend.link.sessions.raw_events import RawToolResult
from runtend.link.sources.submissions import AgentSubmissions, JobAddress
from runtend.protocol.events import Timestamp
from runtend.text.commands.effects import written_logs

KEPT_ENDED_JOBS = 20


@dataclass
class EndedJob:
    """A job that the agent may yet ask after, not knowing that it has ended."""

    job: HostJob
    watch: str | None = None


class SessionJobs:
    def __init__(
        self,
        opened: Open,
        context: Context,
        watches: SessionWatches,
        main: "SessionJobs | None",
        may_read: Callable[[Path], bool],
        is_excluded: Callable[[str], bool],
    ) -> None:
        """For a subagent, `main` has the jobs of the session that its person sees."""
        self._session = opened.session
        self._cwd = opened.cwd
        self._context = context
        self._watches = watches
        self._main = main
        self._may_read = may_read
        self._is_excluded = is_excluded

        self.running = {job.job: job for job in opened.jobs if job.running}
        self.ended = {job.job: EndedJob(job) for job in opened.jobs if not job.running}
        self.candidates = Candidates(context.redactor)
        for job in self.running.values():
            self.candidates.add(job)
        self._submissions = AgentSubmissions()
        self._handed_over = ("", 0.0)  # The latest command whose filtered output the tap has left, and when.

        # What a subagent leaves running outlasts it, and so is followed for the session that its person sees.
        self._own_ids: set[str] = {opened.session}
        self.escapes: Escapes = Escapes(context.variables)
        self.early_deaths: EarlyDeaths = EarlyDeaths(may_read)
        if main:
            self._own_ids |= main._own_ids
            self.escapes = main.escapes
            self.early_deaths = main.early_deaths
        for earlier in job_records(context.home).all():
            if earlier.is_taken_up_by(opened.session):
                self.escapes.note_launches(earlier.command, self._own_ids, time.time())

    def note_result(self, result: RawToolResult) -> None:
        """Follow any jobs that this call has submitted to a source, or has left running."""
        command = result.command
        if command:
            submitted = self._submissions.of_call(command, str(result.output))
            self._watch_submitted(submitted, command)
            now = time.time()
            self.escapes.note_command(command, self._own_ids, now)
            folder = Path(self._cwd, str(result.input.get("workdir") or ""))
            self.early_deaths.note_command(command, folder, str(result.output), now)
            if not any(job.command == command for job in self.running.values()):
                self._watches.history.note_run(command, folder, now)

    def note_hand_over(self, command: str) -> None:
        """Note that the command has ended, although its host may list it a little longer. It needs no lock."""
        self._handed_over = (command, time.time())

    def job_began(self, job: HostJob) -> None:
        """Take in a new job, or one that has moved between the foreground and the background."""
        known = self.running.get(job.job)
        if known:
            self.running[job.job] = known.model_copy(update={"foreground": job.foreground})
        else:
            self.running[job.job] = job
            self.candidates.add(job)
            self.escapes.note_kills(job.command, job.started_at)
            if written_logs(job.command):
                self._watches.history.note_run(job.command, Path(self._cwd, job.workdir), time.time(), start_of(job))

    def job_output(self, output: JobOutput) -> None:
        watch = self._watches.of_job(output.job)
        if not watch:
            return
        watch.take_output(output)

        job = self.running.get(output.job)
        if job:
            for piece in output.pieces:
                self._submissions.note_output(job.job, job.command, piece.text)

    def job_ended(self, end: JobEnded) -> None:
        job = self.running.pop(end.job, None)
        self.candidates.remove(end.job)
        if job and time.time() - job.started_at > LOOKS_AFTER_S[-1]:  # Its call may have returned long ago.
            self.escapes.note_launches(job.command, self._own_ids, time.time())
        watch = self._watches.of_job(end.job)
        if job and not end.handed_on:
            self._remember_ended(job)
        if not watch:
            return
        self.early_deaths.note_watched_call(time.time())
        if end.job in self.ended:
            self.ended[end.job].watch = watch.id
        escape = self._heir_of(watch, job)
        if escape:
            watch.go_on_with(escape)
        else:
            watch.job_ended(end)
        self._watches.save()

        if job:
            submitted = self._submissions.of_ended_job(job.job, job.command)
            self._watch_submitted(submitted, job.command)

    def tick(self) -> None:
        now = time.time()
        self._watches.history.tick()
        if self._context.settings.auto_watch.enabled:
            self._watch_due_jobs(now)
        self.watch_escapes(now)
        for watch in self._watches:
            self._follow_job(watch, now)
            watch.drop_ended_goal()
        for watch in self._watches:
            watch.find_processes(self._job_of(watch))
            watch.follow_escape(self.escapes.killed_at, now)
        if self._watches:
            self._watches.save()

    def _has_handed_over(self, job: HostJob) -> bool:
        command, at = self._handed_over
        return job.foreground and job.command == command and job.started_at < at

    def _watch_due_jobs(self, now: Timestamp) -> None:
        for job in list(self.running.values()):
            if self._has_handed_over(job):  # A watch would see nothing, and `job_log` would give that.
                continue
            if not self.candidates.take_if_due(job, self._context.settings.auto_watch, now):
                continue
            if not (self._is_excluded(job.workdir) or self._watches.of_job(job.job) or self._is_unwatched(job)):
                self._watches.watch(WatchRequest(purpose=job.description, job=job, automatic=True))

    def _is_unwatched(self, job: HostJob) -> bool:
        """Return whether a person has ended the job's watch, perhaps under an earlier link."""
        root = find_root(job)
        return root is not None and is_unwatched(root, self._context.home)

    def watch_escapes(self, now: Timestamp) -> None:
        if self._main:
            return
        for escape in self.escapes.find(now):
            self.early_deaths.note_living(escape.files)
            self._watches.history.note_writer(escape)
            if self._may_follow(escape):
                self._watches.watch_escape(escape)
        for log in self.early_deaths.find(self.escapes.killed_at, now):
            if self._is_wanted(log.command, str(log.folder)):
                self._watches.report_early_death(log)

    def _heir_of(self, watch: AgentWatch, job: HostJob | None) -> Escape | None:
        """Return what an ended job has left running, if its watch has been reading that, as in `train & sleep 60`."""
        if not job or not watch.spec.automatic or self._main:
            return None
        left = self.escapes.left_by(job.command, self._own_ids)
        own = [escape for escape in left if watch.has_process(escape.root) and self._may_follow(escape)]
        if len(own) == 1:
            return own[0]
        return None

    def _may_follow(self, escape: Escape) -> bool:
        is_readable = any(self._may_read(Path(file)) for file in escape.files)
        return is_readable and self._is_wanted(escape.command, escape.folder)

    def _is_wanted(self, command: str, folder: str) -> bool:
        """Return whether the settings let a log of this command's be read without being asked for."""
        settings = self._context.settings
        is_automatic = settings.auto_watch.enabled and not is_ignored(command, settings.auto_watch)
        return is_automatic and settings.link.find_files and not self._is_excluded(folder)

    def _watch_submitted(self, submitted: list[JobAddress], command: str) -> None:
        settings = self._context.settings.auto_watch
        if submitted and settings.enabled and not is_ignored(command, settings):
            for address in submitted:
                self._watches.watch_remote(address, command)

    def _follow_job(self, watch: AgentWatch, now: Timestamp) -> None:
        job = self._job_of(watch)
        if not job:
            return
        watch.follow_foreground(job, now)
        if not watch.is_job_long_gone(now):
            return
        if watch.spec.automatic:
            self.job_ended(JobEnded(session=self._session, job=job.job, handed_on=True))
        elif watch.spec.goal or not job.reported:  # The agent may be asleep until it hears of this.
            self.job_ended(JobEnded(session=self._session, job=job.job, unheard=True))

    def _remember_ended(self, job: HostJob) -> None:
        ended = EndedJob(job.model_copy(update={"foreground": False, "running": False}))
        self.ended.pop(job.job, None)  # A host may use an id again.
        touch(self.ended, job.job, lambda: ended, KEPT_ENDED_JOBS)

    def _job_of(self, watch: AgentWatch) -> HostJob | None:
        if watch.spec.job:
            return self.running.get(watch.spec.job)
        return None
