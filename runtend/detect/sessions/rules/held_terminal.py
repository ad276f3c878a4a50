"""Shell commands are typed into whatever holds the terminal: a pager, an editor, a prompt, a server or an open quote.

Keys and lines that are meant for that program do not count, so a debugger or a pager can be used on purpose.
"""

import re
from dataclasses import dataclass, field

from runtend.detect.findings import Finding, strength
from runtend.detect.rule_settings import RepeatSettings
from runtend.detect.sessions.observations.replies import Request
from runtend.detect.sessions.observations.steps import Step
from runtend.detect.sessions.rules.rule import SHOWN, Agent, Boundary, Observation, SessionRule
from runtend.protocol.settings import SupervisorSettings

_OPENS_HEREDOC = re.compile(r"<<-? ?\S+(?: >>? ?\S+)?$")


@dataclass
class HeldTerminal(SessionRule[RepeatSettings]):
    NAME = "held_terminal"
    FINDS = "shell commands typed while another program holds the terminal"
    DEFAULTS = RepeatSettings(times=3)
    ADVICE = "No shell is reading them. Find out what holds the terminal, and leave it before the next command."

    held: bool = False
    writing: bool = False  # It has opened a here-document, to type a script line by line.
    swallowed: int = 0
    lines: list[str] = field(default_factory=list)

    def read(self, seen: Observation, agent: Agent) -> None:
        if isinstance(seen, Step) and seen.held_by is not None and (self.held or not seen.only_prints):
            if self.held:
                self.writing = self.writing
            else:
                self.writing = bool(_OPENS_HEREDOC.search(seen.shown))
            self.swallowed += self.held and seen.needs_shell and not self.writing
            if seen.needs_shell or not self.held:  # The first line is the call that opened it.
                self.lines[1:] = self.lines[1:][2 - SHOWN :]
                self.lines.append(f"{seen.tool}: {seen.shown} -> {seen.held_by}")
            self.held = True
        elif (
            isinstance(seen, Request)
            or seen is Boundary.CALL_CANCELLED
            or (isinstance(seen, Step) and seen.at_terminal)
        ):
            self.held = False
            self.swallowed = 0
            self.lines = []

    def finding(self, agent: Agent, settings: SupervisorSettings) -> Finding | None:
        if self.swallowed < (times := self.settings_in(settings).times) - 1:
            return None
        summary = f"{self.swallowed} commands have been typed while another program holds the terminal"
        return Finding(self.NAME, strength(self.swallowed, times), summary, self.lines)
