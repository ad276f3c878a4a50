"""One Claude Code session: its jobs, its subagents, and the ways in which a message reaches it."""

import os
import time
from dataclasses import replace
from pathlib import Path

from runtend.hosts.claude_code.asked import need_of
from runtend.hosts.claude_code.foreground import Foreground
from runtend.hosts.claude_code.inbox_socket import post
from runtend.hosts.claude_code.job_output import JobOutputs
from runtend.hosts.claude_code.mod_files import ModFiles
from runtend.hosts.claude_code.prompts import ClaudePrompt
from runtend.hosts.claude_code.status_file import HostStatus
from runtend.hosts.claude_code.tool_results import BackgroundJob, CommandEnded
from runtend.hosts.claude_code.transcript import ClaudeTranscript, subagent_transcripts
from runtend.hosts.sidecar.hook import Hook
from runtend.hosts.sidecar.reports import JobFinished, NewOutput
from runtend.hosts.sidecar.session import HostSession, Later, Waking
from runtend.hosts.transcripts.reader import HostEvent
from runtend.link.bridge.bridge import Bridge
from runtend.link.bridge.job_process import find_root
from runtend.link.bridge.orders import SessionOrder
from runtend.link.bridge.protocol import HostJob
from runtend.link.processes.stopper import stop_tree
from runtend.link.sessions.raw_events import (
    RawAssistantMessage,
    RawEvent,
    RawLooked,
    RawNeeds,
    RawToolResult,
    RawTurnEnd,
)
from runtend.protocol.events import Timestamp

SUBAGENTS_EVERY_S = 0.5
FILE_CLOCK_LAG_S = 0.1  # A file's clock is coarser than ours.
MOD_ACTS_WITHIN_S = 10
MOD_ANSWERS_WITHIN_S = 3
TRANSCRIPT_LAG_S = 2  # A row may be read this long after the status has changed.


class ClaudeCodeSession(HostSession):
    def __init__(self, bridge: Bridge, later: Later, mod_folder: Path) -> None:
        super().__init__(bridge, later)
        self._mod_folder = mod_folder
        self._outputs = JobOutputs()
        self._foreground = Foreground()
        self._halted_at: Timestamp | None = None
        self.may_be_asking = False  # To end the turn would dismiss a prompt.
        self.is_waiting = False  # The agent has asked to be woken, so the mod looks more often.

    def attach(self, hook: Hook) -> ClaudeTranscript:
        self._first_hook = hook
        self._mod = ModFiles(self._mod_folder, hook.caller)
        self._pinged_at = time.monotonic()
        self._has_mod: bool | None = None  # Until it has answered, or its time to do so is up.
        self._looked_for_subagents_at = time.time() - SUBAGENTS_EVERY_S
        self._prompt: ClaudePrompt | None = None  # The one that the monitor has been told of.
        self._in_step_at = time.time()  # When Claude Code's status last agreed with the transcript.
        self._worked_at: Timestamp = 0
        self._is_in_view = False
        self.transcript = ClaudeTranscript()
        return self.transcript

    def shown_by(self) -> int:
        return os.getppid()

    def active_subagents(self) -> list[Hook]:
        """Return a hook for each subagent whose transcript has grown since the last look."""
        last_look = self._looked_for_subagents_at
        if time.time() - last_look < SUBAGENTS_EVERY_S:
            return []
        self._looked_for_subagents_at = time.time()

        hooks = []
        for file in subagent_transcripts(self._first_hook.transcript):
            if file.stat().st_mtime > last_look - FILE_CLOCK_LAG_S:
                hooks.append(replace(self._first_hook, transcript=file, agent=file.stem.removeprefix("agent-")))
        return hooks

    # Its person.

    def possible_prompts(self) -> list[ClaudePrompt]:
        """Return what each open call would ask, unless it is known to be running."""
        prompts = []
        for name, call in self.reader.calls.items():
            if not self._is_running(name):
                prompts.append(ClaudePrompt(self.id, need_of(call.tool, call.given, self.transcript.workdir)))
        return prompts

    def may_be_held_up(self, status: HostStatus) -> bool:
        """Return whether a turn is under way, in which nothing runs and nothing has been done since that status."""
        is_running = any(map(self._is_running, self.reader.calls))
        has_worked_on = self._worked_at > status.since + TRANSCRIPT_LAG_S
        return self.transcript.in_turn and not is_running and not has_worked_on

    def _is_running(self, call: str) -> bool:
        return call in self._foreground.jobs or self.reader.calls[call].tool == "Agent"

    def set_prompt(self, prompt: ClaudePrompt | None) -> None:
        if prompt == self._prompt:
            return
        if self._prompt:  # The next may have the same words.
            self._happened(RawNeeds(needs=None))
        if prompt:
            self._happened(prompt.need)
        self._prompt = prompt

    def follow_status(self, status: HostStatus, now: Timestamp) -> None:
        """Report what only the status shows: a turn whose end has no row, and a person who has moved on."""
        if self.idle_since or not status.is_idle:
            self._in_step_at = now
        elif now - self._in_step_at > TRANSCRIPT_LAG_S:
            self._happened(self.transcript.end_unrecorded_turn())

        # After /clear or /resume, this session stays open until the next prompt.
        was_in_view = self._is_in_view
        self._is_in_view = status.session == self.id
        if was_in_view and not self._is_in_view:
            self._happened(RawNeeds(needs=None))
            self._happened(RawLooked())

    def _happened(self, event: RawEvent) -> None:
        super()._happened(event)
        if isinstance(event, RawTurnEnd):  # The monitor ends a prompt with its turn.
            self._prompt = None
        elif isinstance(event, RawAssistantMessage | RawToolResult):
            self._worked_at = time.time()

    # Jobs.

    def add_job(self, job: HostJob) -> None:
        self._outputs.paths[job.job] = Path(job.path)
        self.report(job)

    def hear(self, event: HostEvent) -> None:
        match event:
            case BackgroundJob():
                self.add_job(HostJob(started_at=time.time(), **vars(event)))
            case JobFinished():
                self.report(event)
            case CommandEnded() if event.call in self._foreground.jobs:
                job = self._foreground.jobs[event.call]
                self.report(JobFinished(job, event.exit_code, killed=event.exit_code is None))

    def look_at_jobs(self) -> None:
        self._outputs.hold_only(self.jobs)
        for job in self._foreground.find(self.reader.calls):
            self.add_job(job)

    def read_job(self, job: str, cursor: int) -> NewOutput:
        return self._outputs.read(job, cursor)

    def stop_job(self, job: str) -> None:
        root = find_root(HostJob(job=job, command="", started_at=0, path=str(self._outputs.paths[job])))
        if root:
            stop_tree(root, mark=None)

    # Messages.

    def wake(self, text: str) -> Waking:
        if self.parent or self._has_mod is None:  # A subagent gets it at its next step.
            return Waking.NOT_SENT
        if self._has_mod:
            return Waking.LEFT_FOR_HOST
        if post(text):
            return Waking.OFFERED
        return Waking.NOT_SENT

    def halt(self) -> None:
        self._halted_at = time.time()  # The mod reads this, and ends the turn.

    def step(self) -> None:
        super().step()
        self._find_mod()
        self._update_mod()
        if self._mod.has_failed_to_wake():
            self._wake_without_mod()

    def obey(self, order: SessionOrder) -> None:
        super().obey(order)
        self._update_mod()

    def take_for_model(self, hook: Hook) -> str:
        self.inbox.went_as_context(self._mod.taken())
        texts = super().take_for_model(hook)
        self._update_mod()
        return texts

    def take_for_person(self) -> str:
        return ""  # The mod shows the lines at once, with no need of a hook.

    def leave(self) -> None:
        self._mod.clear()

    def _find_mod(self) -> None:
        """Learn whether the mod runs, and then wake the agent with what has waited for that."""
        if self._has_mod or self.parent:
            return
        if self._mod.has_answered():
            self._has_mod = True
            self._wake()
        elif self._has_mod is None and time.monotonic() - self._pinged_at > MOD_ANSWERS_WITHIN_S:
            self._has_mod = False
            self._wake()

    def _wake_without_mod(self) -> None:
        self.inbox.went_as_context(self._mod.taken())
        urgent = self.inbox.urgent(time.monotonic())
        for name in urgent:
            self.inbox.offered(name, time.monotonic())
        self._update_mod()  # This comes first, or the mod would add a second copy to the turn that starts.
        for text in urgent.values():
            post(text)

    def _update_mod(self) -> None:
        self.inbox.went_as_context(self._mod.taken())
        now = time.monotonic()
        self._mod.offer(self.inbox.waiting(now))

        oldest = time.time() - MOD_ACTS_WITHIN_S
        self.for_person = {name: line for name, line in self.for_person.items() if line.at > oldest}
        if self._halted_at and self._halted_at <= oldest:
            self._halted_at = None
        if self.parent:
            return

        halted_at = self._halted_at
        if self.may_be_asking:
            halted_at = None
        self._mod.set_status(
            ping=not self._has_mod,
            show={name: line.text for name, line in self.for_person.items()},
            urgent=list(self.inbox.urgent(now)),
            is_waiting=self.is_waiting,
            may_release=self._may_release(),
            halted_at=halted_at,
        )

    def _may_release(self) -> bool:
        """Return whether the agent waits only for commands. To end the turn would kill a subagent that it waits for."""
        if self.may_be_asking:
            return False
        return bool(self._foreground.jobs) and all(call.tool == "Bash" for call in self.reader.calls.values())
