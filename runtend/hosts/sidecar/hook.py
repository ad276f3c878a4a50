"""A host's call to the sidecar, which it makes at certain points of a session."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PROMPT = "UserPromptSubmit"
BEFORE_TOOL = "PreToolUse"
AFTER_TOOL = "PostToolUse"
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

    def value_of(self, name: str) -> dict[str, Any]:
        """Return a field that is an object, or an empty one. One host passes it as it is, and another as JSON."""
        value = self.given.get(name)
        if isinstance(value, str):
            with suppress(ValueError):
                value = json.loads(value)
        if isinstance(value, dict):
            return value
        return {}


@dataclass(frozen=True)
class HookAnswer:
    for_model: str = ""
    for_person: str = ""
