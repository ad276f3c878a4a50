"""A permission prompt where no daemon reports it. A hook tells that it opens, but nothing tells that it is answered.

So this takes only the prompts whose answer shows at once: a command starts, a patch is applied, or the call is refused.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psutil

from runtend.hosts.codex.prompts import CodexPrompt, patch_need
from runtend.hosts.codex.tool_results import patched_files
from runtend.hosts.codex.transcript import CodexTranscript
from runtend.link.processes.marks import environment_of, hides_its_environment
from runtend.link.sessions.raw_events import RawNeeds
from runtend.system.process import PSUTIL_ERRORS

PERMISSION_REQUEST = "PermissionRequest"
FOR_THE_NETWORK = "network-access"  # It is asked for a command that already runs.
_WORKDIR = re.compile(r"""workdir["']?\s*:\s*["'`]([^"'`]+)""")  # In a call's arguments, or in a script.


class HookedPrompt:
    def __init__(self, codex: psutil.Process, transcript: CodexTranscript) -> None:
        self._codex = codex
        self._transcript = transcript
        self._prompt: CodexPrompt | None = None
        self._place: tuple[str | None, int] = (None, 0)
        self._known_children: set[psutil.Process] = set()

    def asked(self, given: Mapping[str, Any]) -> None:
        """Take the hook's fields, once the transcript has been read to its end."""
        need = self._need_in(given.get("tool"), given.get("input"))
        # The hook also runs before the automatic reviewer, which asks nobody.
        if need and self._transcript.user_approves:
            self._prompt = CodexPrompt(need)
            self._place = self._place_in_transcript()
            self._known_children = self._children()

    def standing(self) -> CodexPrompt | None:
        """Return the prompt, unless the work has gone on since it opened."""
        if self._prompt and (self._place_in_transcript() != self._place or self._command_has_started()):
            self._prompt = None
        return self._prompt

    def _need_in(self, tool: object, arguments: object) -> RawNeeds | None:
        if not isinstance(arguments, dict) or str(arguments.get("description")).startswith(FOR_THE_NETWORK):
            return None
        command = str(arguments.get("command", ""))
        if tool == "apply_patch":
            return patch_need(patched_files(command))
        if tool == "Bash":  # The hook does not say where it would run.
            calls = " ".join(str(call.given) for call in self._transcript.calls.values())
            return RawNeeds(needs="permission", asked=command, places=_WORKDIR.findall(calls))
        return None

    def _place_in_transcript(self) -> tuple[str | None, int]:
        return self._transcript.turn, self._transcript.results

    def _command_has_started(self) -> bool:
        started = self._children() - self._known_children
        return any(map(_may_be_a_command, started))

    def _children(self) -> set[psutil.Process]:
        with suppress(*PSUTIL_ERRORS):
            return set(self._codex.children())
        return set()


def _may_be_a_command(child: psutil.Process) -> bool:
    """Tell an agent's command from the other programs that Codex starts, such as hooks, where the system lets us."""
    return "CODEX_TOOL_CALL_ID" in environment_of(child) or hides_its_environment(child)
