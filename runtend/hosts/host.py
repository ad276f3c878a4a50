"""All that runtend needs to know about a host.

The list of hosts is loaded before a tapped command starts, so a host's `host.py` imports only the standard library.
Each method imports the part that it returns.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from runtend.hosts.installing.installation import Installation
    from runtend.hosts.sidecar.sidecar import Sidecar
    from runtend.hosts.transcripts.reader import TranscriptReader
    from runtend.hosts.trial.trial import Trial
    from runtend.link.sessions.host_judge import AskModel


class Support(NamedTuple):
    """The versions of a host that its adapter is tested in, and what the adapter can do there."""

    oldest: str
    newest: str
    when_older: str  # What does not work before `oldest`.
    can: str
    cannot: str = ""


class Host(ABC):
    name: str  # As in `runtend install NAME`.
    title: str  # As its makers write it.
    program: str
    support: Support

    home_variable: str
    usual_home: str
    history_folder: str  # Where its home holds past sessions.
    instructions_file: str = "AGENTS.md"  # Where a project tells its agent how to work.
    allowed_commands: str = ""  # Where a person lists the commands that need no permission, if there is such a place.
    allowed_edits: str = ""  # What lets the agent edit the project's files without asking, if it asks by default.

    # The variable that holds the session's id in an agent's shell.
    session_variable: str
    # If the host's MCP servers or hooks get that variable too, one that only the agent's shell gets.
    command_variable: str = ""
    # The one that holds the tool call's id, if there is one.
    call_variable: str = ""
    # Patterns for any other variables that tie a process to a session.
    other_session_variables: tuple[str, ...] = ()
    # Variables that are set in a sandbox with no network.
    no_network_variables: tuple[str, ...] = ()
    # Shell patterns for scripts that only prepare the shell for the agent's command. The tap lets these pass.
    setup_scripts: tuple[str, ...] = ()
    # If it makes grep a function that reads its input as grep does, words that only that function has.
    grep_mark: str = ""

    # Outside a session, the host with the lowest rank is the first to be asked to judge.
    judge_rank: int = 0
    # The `runtend` commands that only its plugin runs, each as its name and its `module:function`.
    hidden_commands: tuple[tuple[str, str], ...] = ()

    def home(self) -> Path:
        named = os.environ.get(self.home_variable) or self.usual_home
        return Path(named).expanduser().absolute()

    def history(self) -> Path:
        """Return the folder that holds the transcripts of its past sessions."""
        return self.home() / self.history_folder

    @abstractmethod
    def installation(self) -> Installation:
        """Return what adds the adapter to this host, and removes it."""

    @abstractmethod
    def trial(self) -> Trial:
        """Return a new trial of the installed adapter, for `runtend doctor`."""

    @abstractmethod
    def transcript_reader(self) -> TranscriptReader:
        """Return a new reader, for one transcript."""

    @abstractmethod
    def own_model(self, program: str, environ: Mapping[str, str]) -> AskModel:
        """Return a function that asks the host's model one question, by running `program` in that environment."""

    def sidecar(self) -> type[Sidecar[Any]]:
        """Return the class of its sidecar. A host that loads its adapter as a plugin of its own needs none."""
        raise NotImplementedError(f"{self.title} has no sidecar")

    def subagent_transcripts(self, transcript: Path) -> list[Path]:
        """Return the transcripts that belong to this one's subagents, if it is one of this host's."""
        return []

    def collects_output_in(self, path: Path) -> bool:
        """Return whether this is a file of its own for a command's output, which it deletes later."""
        return False

    def unwrap_command(self, script: str, prelude: str) -> str | None:
        """Return all that runs after the tap's prelude and is not the host's own, if this host made the script."""
        return None
