"""DSH's entry in the list of hosts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from runtend.hosts.host import Host, Support

if TYPE_CHECKING:
    from runtend.hosts.installing.installation import Installation
    from runtend.hosts.transcripts.reader import TranscriptReader
    from runtend.hosts.trial.trial import Trial
    from runtend.link.sessions.host_judge import AskModel


class Dsh(Host):
    name = "dsh"
    title = "DSH"
    program = "dsh"
    support = Support(
        oldest="0.2.1-rc.2",
        newest="0.2.1-rc.2",
        when_older="it cannot share its jobs' output, so no job is watched",
        can="watch, steer, wake, release a wait, stop, hatch, tool surface",
    )

    home_variable = "DSH_HOME"
    usual_home = "~/.dsh"
    history_folder = "sessions"

    session_variable = "DSH_SESSION_ID"
    command_variable = "DSH_SHELL"
    call_variable = "DSH_RUNTEND_CALL"  # `plugin/jobs.js` sets it.

    judge_rank = 1  # It calls its model with an API key, so a host that may have a subscription goes first.
    hidden_commands = (("dsh-setup", "runtend.hosts.dsh.install:set_up_bundle"),)

    def installation(self) -> Installation:
        from runtend.hosts.dsh.install import DshInstallation

        return DshInstallation(self)

    def trial(self) -> Trial:
        from runtend.hosts.dsh.install import DshInstallation
        from runtend.hosts.dsh.trial import DshTrial

        return DshTrial(DshInstallation(self))

    def transcript_reader(self) -> TranscriptReader:
        from runtend.hosts.dsh.transcript import DshTranscript

        return DshTranscript()

    def own_model(self, program: str, environ: Mapping[str, str]) -> AskModel:
        from runtend.hosts.dsh.judge import DshModel

        return DshModel(program, environ).ask
