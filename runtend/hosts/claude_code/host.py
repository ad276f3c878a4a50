"""Claude Code's entry in the list of hosts."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtend.hosts.host import Host, Support

if TYPE_CHECKING:
    from runtend.hosts.installing.installation import Installation
    from runtend.hosts.sidecar.sidecar import Sidecar
    from runtend.hosts.transcripts.reader import TranscriptReader
    from runtend.hosts.trial.trial import Trial
    from runtend.link.sessions.host_judge import AskModel


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    support = Support(
        oldest="2.1.287",
        newest="2.1.358",
        when_older="it has no mods, so a reminder cannot release a wait and steers come late. The rest is untested",
        can="watch, steer, wake, release a wait, stop",
        cannot="hatch, tool surface",
    )

    home_variable = "CLAUDE_CONFIG_DIR"
    usual_home = "~/.claude"
    history_folder = "projects"
    instructions_file = "CLAUDE.md"
    allowed_commands = "/permissions"
    allowed_edits = "accept-edits mode (Shift+Tab)"

    session_variable = "CLAUDE_CODE_SESSION_ID"
    command_variable = "CLAUDE_CODE_EXECPATH"
    other_session_variables = ("CLAUDECODE", r"CLAUDE_CODE_MESSAGING_\w+", "CLAUDE_CODE_SSE_PORT")
    grep_mark = "ARGV0=ugrep"  # That program reads a pipe to its end, even one that it skips as binary.

    def installation(self) -> Installation:
        from runtend.hosts.claude_code.install import ClaudeCodeInstallation

        return ClaudeCodeInstallation(self)

    def trial(self) -> Trial:
        from runtend.hosts.claude_code.install import ClaudeCodeInstallation
        from runtend.hosts.claude_code.trial import ClaudeCodeTrial

        return ClaudeCodeTrial(ClaudeCodeInstallation(self))

    def transcript_reader(self) -> TranscriptReader:
        from runtend.hosts.claude_code.transcript import ClaudeTranscript

        return ClaudeTranscript()

    def collects_output_in(self, path: Path) -> bool:
        return path.match("tasks/*.output")

    def own_model(self, program: str, environ: Mapping[str, str]) -> AskModel:
        from runtend.hosts.claude_code.judge import ClaudeModel

        return ClaudeModel(program, environ).ask

    def sidecar(self) -> type[Sidecar[Any]]:
        from runtend.hosts.claude_code.sidecar import ClaudeCodeSidecar

        return ClaudeCodeSidecar

    def subagent_transcripts(self, transcript: Path) -> list[Path]:
        from runtend.hosts.claude_code.transcript import subagent_transcripts

        return subagent_transcripts(transcript)

    def unwrap_command(self, script: str, prelude: str) -> str | None:
        from runtend.hosts.claude_code.tap import unwrap

        return unwrap(script, prelude)
