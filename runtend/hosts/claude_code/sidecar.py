"""Claude Code starts a sidecar for each session, which also serves that session's subagents."""

import os
import shutil

import psutil

from runtend.hosts.claude_code.mod_files import MOD_FOLDER
from runtend.hosts.claude_code.session import ClaudeCodeSession
from runtend.hosts.sidecar.following import Following
from runtend.hosts.sidecar.hook import PROMPT, Hook
from runtend.hosts.sidecar.sidecar import Sidecar
from runtend.link.sessions.host_judge import Written
from runtend.protocol.events import Seconds


class ClaudeCodeSidecar(Sidecar[ClaudeCodeSession]):
    job_name = "its task id"

    def new_session(self) -> ClaudeCodeSession:
        return ClaudeCodeSession(self._bridge, self._work.put, self._plugin / MOD_FOLDER)

    def ask_model(self, system: str, text: str, timeout_s: Seconds) -> Written:
        program = shutil.which(self.host.program) or psutil.Process(os.getppid()).exe()
        return self.host.own_model(program, os.environ)(system, text, timeout_s)

    def connected(self) -> None:
        self._work.put(self._catch_up)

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
        if main:
            for hook in main.active_subagents():
                if hook.agent not in self._sessions:
                    self._open_subagent(hook)
