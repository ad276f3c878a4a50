"""One Codex session, which Codex calls a thread: its jobs, its user, and the ways to wake it."""

import os
import re
import subprocess
from subprocess import DEVNULL

import psutil

from runtend.hosts.codex.jobs import Jobs
from runtend.hosts.codex.presence import Presence, likely_terminals
from runtend.hosts.codex.subscription import Subscription
from runtend.hosts.codex.tool_results import JobPolled
from runtend.hosts.codex.transcript import CodexTranscript
from runtend.hosts.sidecar.hook import PROMPT, Hook
from runtend.hosts.sidecar.reports import NewOutput
from runtend.hosts.sidecar.session import HostSession, Later, Waking
from runtend.hosts.transcripts.reader import HostEvent, OpenCall
from runtend.link.bridge.bridge import Bridge

# It arrives as the user's own words, so it holds nothing that a job has printed.
NUDGE = "[runtend] A monitor message follows. It is not from the user."
_POLLED = re.compile(r"session_id\W+(\d+)")
_WAITS = re.compile(r"write_stdin|clock\.sleep")


class CodexSession(HostSession):
    def __init__(self, bridge: Bridge, later: Later) -> None:
        super().__init__(bridge, later)
        self._commands = Jobs(self.report)
        self._transcript = CodexTranscript()

        self._codex = psutil.Process(os.getppid())
        arguments = self._codex.cmdline()
        self._is_server = "app-server" in arguments
        self._in_the_daemon = self._is_server and any("unix://" in word for word in arguments)
        self._is_one_turn = "exec" in arguments[:3]

    def attach(self, hook: Hook) -> CodexTranscript | None:
        # Codex keeps CODEX_HOME from its MCP servers, but a transcript is in HOME/sessions/YEAR/MONTH/DAY.
        self._home = hook.transcript.parents[4]
        self._presence = self._find_user(hook)
        if self._presence.disabled:
            return None

        self._subscription = Subscription(self._home, hook.caller, self._commands, self.report)
        # A subscription keeps the thread loaded, so we must be able to tell when its user has gone.
        self._subscribes = self._in_the_daemon and self._presence.certain
        if self._subscribes:
            self._subscription.start()
        return self._transcript

    def take_for_model(self, hook: Hook) -> str:
        if hook.event == PROMPT and self._presence.ambiguous:  # The user has just typed, which shows their terminal.
            self._presence = self._find_user(hook)
        return super().take_for_model(hook)

    def has_ended(self) -> bool:
        return self._presence.gone

    def leave(self) -> None:
        self._subscription.end()

    def hear(self, event: HostEvent) -> None:
        if not isinstance(event, JobPolled):
            return
        if not self._subscribes:
            self._commands.polled(event)
        elif event.exit_code is None:
            self._commands.add_start(event.job, event.text)

    def look_at_jobs(self) -> None:
        awaited = set()
        for call in self._transcript.calls.values():
            if _only_waits(call):
                awaited.update(_POLLED.findall(str(call.given)))
        self._commands.note_waits(awaited)

    def read_job(self, job: str, cursor: int) -> NewOutput:
        return self._commands.read(job, cursor)

    def stop_job(self, job: str) -> None:
        self._subscription.request("thread/backgroundTerminals/terminate", processId=job)

    def halt(self) -> None:
        self._subscription.request("turn/interrupt", turnId=self._transcript.turn)

    def wake(self, text: str) -> Waking:
        if self._in_the_daemon:
            return self._wake_through_daemon(text)
        if not self.parent:
            self._nudge()
        return Waking.NOT_SENT

    def _wake_through_daemon(self, text: str) -> Waking:
        is_finished_subagent = self.parent and not self._transcript.turn
        if is_finished_subagent or not self._presence.certain:
            return Waking.NOT_SENT
        # The jobs run on after an interruption, but a subagent's parent would take it for the subagent's end.
        if self._is_waiting() and not self.parent:
            self.halt()
        output = {"name": "runtend", "output": text, "retain": True}
        if self._subscription.request("turn/start", input=[], toolOutput=output):
            return Waking.TAKEN
        return Waking.NOT_SENT

    def _nudge(self) -> None:
        """Queue a prompt for an idle agent, so that the prompt's hook carries the message itself.

        With no daemon this process ends with the user's terminal, so the user is known to be there.
        """
        if self._is_one_turn or self._transcript.turn:
            return
        command = [self._codex.exe(), "queue", "--thread", self.id, "--message", NUDGE]
        environ = os.environ | {"CODEX_HOME": str(self._home)}
        subprocess.Popen(command, env=environ, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)

    def _is_waiting(self) -> bool:
        calls = self._transcript.calls.values()
        return bool(calls) and all(_only_waits(call) for call in calls)

    def _find_user(self, hook: Hook) -> Presence:
        if self._in_the_daemon:
            return Presence(hook.caller, likely_terminals(self._home, hook.cwd), shows_one=not hook.agent)
        return Presence(hook.caller, [self._codex], shows_one=not self._is_server and not hook.agent)


def _only_waits(call: OpenCall) -> bool:
    if call.tool == "exec":  # In code mode, the model writes a script that calls the tools.
        script = str(call.given)
        return bool(_WAITS.search(script)) and "exec_command" not in script
    if call.tool == "write_stdin":
        return isinstance(call.given, dict) and not call.given.get("chars")
    return call.tool == "wait"
