"""Claude Code's jobs, and the way to wake it."""

import json
import os
import re
import shutil
import socket
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal

import psutil

from runtend.hosts.claude_code.foreground import Foreground
from runtend.hosts.claude_code.install import ClaudeCodeInstallation
from runtend.hosts.claude_code.transcript import ClaudeTranscript, subagent_transcripts
from runtend.hosts.models import ask_claude
from runtend.hosts.sidecar.host import Event, Hook, Output, Report
from runtend.link.bridge.job_process import find_root
from runtend.link.bridge.protocol import HostJob
from runtend.link.processes.stopper import stop_tree
from runtend.link.sessions.host_judge import Written
from runtend.link.tools.guidance import guidance
from runtend.protocol.events import Seconds

READ_BYTES = 1 << 20
SUBAGENTS_EVERY_S = 0.5


class LiveTranscript(ClaudeTranscript):
    """Up to 2.1.330, Claude Code names a job's output file only in what it tells the model."""

    def translate(self, row: dict[str, Any]) -> list[Event]:
        details = row.get("toolUseResult")
        if isinstance(details, dict) and "backgroundTaskId" in details and (path := _announced_output(row)):
            row = row | {"toolUseResult": {"backgroundOutputPath": path} | details}
        return super().translate(row)


def _announced_output(row: dict[str, Any]) -> str | None:
    job = re.escape(str(row["toolUseResult"]["backgroundTaskId"]))
    said = "\n".join(str(block.get("content")) for block in row["message"]["content"])
    # What the command has printed so far comes first, and must not choose the file.
    paths = re.findall(rf"Output is being written to: (.+?[/\\]{job}\.output)", said)
    if paths:
        return paths[-1]
    return None


class ClaudeCode:
    guidance: ClassVar = guidance("its task id")
    reads_pending_file: ClassVar = True
    one_session: ClassVar = True

    def __init__(self, report: Report) -> None:
        self._report = report
        self._outputs: dict[str, Path] = {}
        self._foreground = Foreground()

    @staticmethod
    def first_hook() -> Hook | None:
        session = os.environ.get("CLAUDE_CODE_SESSION_ID")
        cwd = os.environ.get("CLAUDE_PROJECT_DIR")
        transcript = next(ClaudeCodeInstallation().host_home.glob(f"projects/*/{session}.jsonl"), None)
        if session and transcript and cwd:
            return Hook("UserPromptSubmit", session, transcript, cwd)
        return None

    @staticmethod
    def ask_model(system: str, text: str, timeout_s: Seconds) -> Written:
        program = shutil.which("claude") or psutil.Process(os.getppid()).exe()
        return ask_claude(system, text, timeout_s, program, os.environ)

    def attach(self, hook: Hook) -> LiveTranscript:
        self._hook, self._transcript, self._looked_at = hook, LiveTranscript(), time.time() - SUBAGENTS_EVERY_S
        return self._transcript

    def on_hook(self, hook: Hook) -> None:
        """All that matters is in the transcript."""

    def step(self) -> None:
        for event in self._foreground.find(self._transcript.calls):
            self.hear(event)

    def subagents(self) -> list[Hook]:
        hook = self._hook
        since = self._looked_at
        if hook.agent or time.time() - since < SUBAGENTS_EVERY_S:
            return []
        self._looked_at = time.time()
        return [
            replace(hook, transcript=file, agent=file.stem.removeprefix("agent-"))
            for file in subagent_transcripts(hook.transcript)
            if file.stat().st_mtime > since - 0.1  # A file's clock is coarser than ours.
        ]

    @property
    def may_release(self) -> bool:
        """Ending the turn would kill a subagent that it waits for."""
        return bool(self._foreground.jobs) and all(tool == "Bash" for tool, _, _ in self._transcript.calls.values())

    def halt(self) -> None:
        """The mod does it."""

    def leave(self) -> None:
        """It holds nothing open."""

    def has_ended(self) -> bool:
        return False  # Claude Code ends this process with the session.

    def hear(self, event: Event) -> None:
        if event["type"] == "job":
            self._outputs[event["job"]] = Path(event["path"])
        if event["type"] != "call_end":
            self._report(event)
        elif job := self._foreground.jobs.get(event["call"]):
            self._report(
                {"type": "job_end", "job": job, "exit_code": event["exit_code"], "killed": event["exit_code"] is None}
            )

    def read_job(self, job: str, cursor: int) -> Output:
        try:
            with self._outputs[job].open("rb") as file:
                start = file.seek(max(file.seek(0, os.SEEK_END) - READ_BYTES, cursor))
                data = file.read(READ_BYTES)
        except OSError:
            return Output("", cursor)
        # The link decodes, so that a character split between two reads stays whole.
        return Output(data.decode(errors="surrogateescape"), start + len(data), start - cursor or None)

    def stop_job(self, job: str) -> None:
        if root := find_root(HostJob(job=job, command="", started_at=0, path=str(self._outputs[job]))):
            stop_tree(root, mark=None)

    def wake(self, text: str) -> Literal["offered", "no"]:
        """Through the session's inbox socket, which gives no answer, and may be set to refuse."""
        if self._hook.agent:
            return "no"  # The inbox is its parent's.
        lines = [
            {"type": "auth", "token": os.environ.get("CLAUDE_CODE_MESSAGING_TOKEN")},
            {"type": "user", "message": {"role": "user", "content": text}},
        ]
        try:
            with socket.socket(socket.AF_UNIX) as inbox:
                inbox.settimeout(1)
                inbox.connect(os.environ["CLAUDE_CODE_MESSAGING_SOCKET"])
                inbox.sendall("".join(f"{json.dumps(line)}\n" for line in lines).encode())
        except (KeyError, AttributeError, OSError):
            return "no"
        return "offered"
