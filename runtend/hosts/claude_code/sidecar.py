"""Claude Code starts a sidecar for each session, which also serves that session's subagents."""

import os
import shutil
import time
from pathlib import Path

import psutil

from runtend.hosts.claude_code.filtered import ended_call
from runtend.hosts.claude_code.mod_files import MOD_FOLDER
from runtend.hosts.claude_code.prompts import ELICITATION, PERMISSION_REQUEST, Prompts, prompt_in
from runtend.hosts.claude_code.session import ClaudeCodeSession
from runtend.hosts.claude_code.status_file import StatusFile
from runtend.hosts.host import Host
from runtend.hosts.sidecar.following import Following
from runtend.hosts.sidecar.hook import PROMPT, Hook, HookAnswer
from runtend.hosts.sidecar.sidecar import Sidecar
from runtend.link.bridge.protocol import CallEnded
from runtend.link.sessions.host_judge import Written
from runtend.protocol.events import Mode, Seconds, Timestamp
from runtend.system.home import Home
from runtend.system.waiting import wait_until

SUBAGENT_FOUND_WITHIN_S = 1


class ClaudeCodeSidecar(Sidecar[ClaudeCodeSession]):
    job_name = "a background task's id"

    def __init__(self, host: Host, home: Home, mode: Mode | None, plugin: Path, since: Timestamp) -> None:
        super().__init__(host, home, mode, plugin, since)
        ancestors = [process.pid for process in psutil.Process().parents()]
        self._status_file = StatusFile(host.home(), ancestors)
        self._prompts = Prompts()

    def new_session(self) -> ClaudeCodeSession:
        return ClaudeCodeSession(self._bridge, self._work.put, self._plugin / MOD_FOLDER)

    def ask_model(self, system: str, text: str, timeout_s: Seconds) -> Written:
        program = shutil.which(self.host.program) or psutil.Process(os.getppid()).exe()
        return self.host.own_model(program, os.environ)(system, text, timeout_s)

    def connected(self) -> None:
        self._work.put(self._catch_up)

    def hook(self, hook: Hook) -> HookAnswer:
        if hook.event not in (PERMISSION_REQUEST, ELICITATION):
            return super().hook(hook)
        self._work.put(lambda: self._note_request(hook))
        return HookAnswer()

    def ended_call(self, hook: Hook) -> CallEnded | None:
        call = ended_call(hook)
        is_new_subagent = hook.agent and hook.session in self._sessions and hook.agent not in self._sessions
        if call and is_new_subagent and self._bridge.has_filtered_output(hook.session):
            wait_until(lambda: hook.agent in self._sessions, SUBAGENT_FOUND_WITHIN_S)
        return call

    def _note_request(self, hook: Hook) -> None:
        self._prompts.add(prompt_in(hook, time.time()))
        if hook.caller not in self._sessions:
            self._open(hook)

    def _catch_up(self) -> None:
        """Open the session if its first prompt came before we were up, since that turn may never bring a hook."""
        if self._sessions or self._left:
            return
        session = os.environ.get(self.host.session_variable)
        cwd = os.environ.get("CLAUDE_PROJECT_DIR")
        transcript = next(self.host.history().glob(f"*/{session}.jsonl"), None)
        if not (session and cwd and transcript):
            return
        # A resumed session has a transcript before its user has said anything.
        if any(followed.is_news for followed in Following(transcript, self._since).rows()):
            self._open(Hook(PROMPT, session, transcript, cwd))

    def _main_session(self) -> ClaudeCodeSession | None:
        for session in self._sessions.values():
            if not session.parent:
                return session
        return None

    def _calling_session(self, caller: str) -> ClaudeCodeSession | None:
        return super()._calling_session(caller) or self._main_session()

    def _open(self, hook: Hook) -> ClaudeCodeSession | None:
        if hook.agent:  # The hook names the parent's transcript. `_step` finds the subagent by its own.
            return None
        return super()._open(hook)

    def _session_to_open(self) -> ClaudeCodeSession:
        """After /clear the session has a new id, but its jobs run on."""
        earlier = self._main_session()
        if not earlier:
            return self.new_session()
        self._close(earlier, with_jobs=False)
        return earlier

    def _rest(self, subagent: ClaudeCodeSession) -> None:
        """A subagent's jobs outlive it, so its parent takes them over."""
        super()._rest(subagent)
        parent = self._main_session()
        if parent:
            for job in subagent.jobs.values():
                parent.add_job(job.model_copy(update={"foreground": False}))

    def _step(self) -> None:
        super()._step()
        main = self._main_session()
        if not main:
            return
        for hook in main.active_subagents():
            if hook.agent not in self._sessions:
                self._open_subagent(hook)
        self._follow_status(main)
        main.is_waiting = self._bridge.has_open_wait(main.id)

    def _follow_status(self, main: ClaudeCodeSession) -> None:
        """One dialog is shown at a time, whichever of the session and its subagents asks."""
        status = self._status_file.read(main.id)
        now = time.time()
        main.follow_status(status, now)

        calls = [call for session in self._sessions.values() for call in session.possible_prompts()]
        self._prompts.forget_answered(status)
        main.may_be_asking = bool(status.waiting_for or self._prompts.undecided(calls))

        shown = self._prompts.shown(status, calls, now, turn_is_held=main.may_be_held_up(status))
        asker = main
        for session in self._sessions.values():
            if shown and session.id == shown.caller and session.parent == main.id:
                asker = session
        for session in self._sessions.values():
            if session is not asker:
                session.set_prompt(None)
        asker.set_prompt(shown)
