"""A host's call to the sidecar, which it makes at certain points of a session."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

PROMPT = "UserPromptSubmit"
BEFORE_TOOL = "PreToolUse"
END_OF_TURN = "Stop"


@dataclass(frozen=True)
class Hook:
    event: str
    session: str
    transcript: Path
    cwd: str
    agent: str = ""  # It is set inside a subagent, where `session` is the parent's.
    given: Mapping[str, str] = field(default_factory=dict)  # All of its fields, with those that only one host has.

    @property
    def caller(self) -> str:
        return self.agent or self.session


@dataclass(frozen=True)
class HookAnswer:
    for_model: str = ""
    for_person: str = ""
