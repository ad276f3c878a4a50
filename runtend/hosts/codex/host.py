"""Codex's entry in the list of hosts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from runtend.hosts.host import Host, Support

if TYPE_CHECKING:
    from runtend.hosts.installing.installation import Installation
    from runtend.hosts.sidecar.sidecar import Sidecar
    from runtend.hosts.transcripts.reader import TranscriptReader
    from runtend.hosts.trial.trial import Trial
    from runtend.link.sessions.host_judge import AskModel


class Codex(Host):
    name = "codex"
    title = "Codex"
    program = "codex"
    support = Support(
        oldest="0.172.0",
        newest="0.177.3",
        when_older="it is untested, and watching jobs or waking the agent may not work",
        can="watch logs, steer, wake; and under its daemon, watch jobs, release a wait, stop",
        cannot="hatch, tool surface",
    )

    home_variable = "CODEX_HOME"
    usual_home = "~/.codex"
    history_folder = "sessions"
    allowed_commands = "~/.codex/rules"

    session_variable = "CODEX_THREAD_ID"
    call_variable = "CODEX_TOOL_CALL_ID"
    no_network_variables = ("CODEX_SANDBOX_NETWORK_DISABLED",)
    setup_scripts = ("__CODEX_SNAPSHOT*",)  # It restores its snapshot of the person's shell.

    def installation(self) -> Installation:
        from runtend.hosts.codex.install import CodexInstallation

        return CodexInstallation(self)

    def trial(self) -> Trial:
        from runtend.hosts.codex.install import CodexInstallation
        from runtend.hosts.codex.trial import CodexTrial

        return CodexTrial(CodexInstallation(self))

    def transcript_reader(self) -> TranscriptReader:
        from runtend.hosts.codex.transcript import CodexTranscript

        return CodexTranscript()

    def own_model(self, program: str, environ: Mapping[str, str]) -> AskModel:
        from runtend.hosts.codex.judge import CodexModel

        return CodexModel(program, environ).ask

    def sidecar(self) -> type[Sidecar[Any]]:
        from runtend.hosts.codex.sidecar import CodexSidecar

        return CodexSidecar
