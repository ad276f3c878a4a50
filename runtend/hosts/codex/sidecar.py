"""The sidecar that Codex starts. One may serve several sessions, but a subagent gets a sidecar of its own.

So a session's link does not know whether its subagents run. It need not: Codex does not wake an agent for their end.
"""

import os
from typing import Any

import psutil

from runtend.hosts.codex.session import CodexSession
from runtend.hosts.sidecar.hook import AFTER_TOOL, Hook
from runtend.hosts.sidecar.sidecar import Sidecar
from runtend.link.bridge.protocol import CallEnded
from runtend.link.sessions.host_judge import Written
from runtend.protocol.events import Seconds


class CodexSidecar(Sidecar[CodexSession]):
    job_name = "exec_command's session ID"

    def new_session(self) -> CodexSession:
        return CodexSession(self._bridge, self._work.put)

    def ask_model(self, system: str, text: str, timeout_s: Seconds) -> Written:
        codex = psutil.Process(os.getppid())  # It keeps its home and its provider's key out of our own environment.
        return self.host.own_model(codex.exe(), codex.environ())(system, text, timeout_s)

    def caller_in(self, meta: dict[str, Any]) -> str:
        return str(meta.get("threadId", ""))

    def ended_call(self, hook: Hook) -> CallEnded | None:
        session = self._sessions.get(hook.caller)
        if not session or hook.event != AFTER_TOOL or hook.given.get("tool") != "Bash":
            return None
        call = hook.given["call"]
        # The hook has only what the command has printed since the model last asked.
        shown = session.printed_by(call) + hook.given["output"]
        command = hook.value_of("input").get("command", "")
        return CallEnded(session=session.id, call=call, command=command, shown=shown)
