"""Finds shell commands that are typed while a pager, an editor, a prompt, a server or an open quote holds the terminal.

None of those commands runs, and the agent may take what the screen shows for their results. Keys and lines that are
meant for that program do not count, so a debugger or a pager can be used on purpose.

Example:

    terminal: git log -> (END)
    terminal: git status -> (END)
    terminal: ls -la -> (END)
"""

import re
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.replies import UserRequest
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import SHOWN, Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings

SHOWN_COMMANDS = SHOWN - 1

_OPENS_HEREDOC = re.compile(r"<<-? ?\S+(?: >>? ?\S+)?$")


@dataclass
class HeldTerminal(SessionRule[RepeatSettings]):
    NAME = "held_terminal"
    FINDS = "shell commands typed while another program holds the terminal"
    DEFAULTS = RepeatSettings(times=3)
    ADVICE = "No shell is reading them. Find out what holds the terminal, and leave it before the next command."

    held: bool = False
    in_heredoc: bool = False  # The agent has opened a here-document, to type a script line by line.
    swallowed: int = 0
    evidence: list[str] = field(default_factory=list)  # The call that took the terminal, and the latest commands.

    def read(self, seen: Observation, agent: Agent) -> None:
        match seen:
            case Step():
                self._read_step(seen)
            case UserRequest() | Boundary.CALL_CANCELLED:
                self._release()

    def _read_step(self, step: Step) -> None:
        terminal = step.terminal
        looks_held = terminal.held_by is not None
        if looks_held and self.held:
            if terminal.needs_shell:
                self._note_command(step)
        elif looks_held and not terminal.only_prints:
            self.held = True
            self.in_heredoc = bool(_OPENS_HEREDOC.search(step.shown))
            self.evidence = [_describe(step)]
        elif terminal.used:
            self._release()

    def _note_command(self, step: Step) -> None:
        if not self.in_heredoc:
            self.swallowed += 1
        self.evidence.append(_describe(step))
        del self.evidence[1:-SHOWN_COMMANDS]

    def _release(self) -> None:
        self.held = False
        self.swallowed = 0
        self.evidence = []

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        times = self.settings_in(settings).times
        if self.swallowed < times - 1:
            return None
        summary = f"{self.swallowed} commands have been typed while another program holds the terminal"
        return Finding(self.NAME, strength(self.swallowed, times), summary, self.evidence)


def _describe(step: Step) -> str:
    return f"{step.tool}: {step.shown} -> {step.terminal.held_by}"
