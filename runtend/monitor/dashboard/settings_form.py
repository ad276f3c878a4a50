"""What was typed into the settings page, and how a setting's value is written there."""

import re
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel
from starlette.datastructures import FormData

from runtend.monitor.changeable import changeable
from runtend.protocol.overrides import is_of_a_family
from runtend.protocol.settings import Settings

MINE = "my:"  # It begins the name of each field that is the member's own.
MY_DESTINATIONS = "my:escalation"


class Edit(BaseModel):
    was: str  # What the page showed.
    text: str


class NewFamily(BaseModel):
    name: str = ""
    tools: str = ""
    keywords: str = ""

    @property
    def is_begun(self) -> bool:
        return bool(self.name or self.tools or self.keywords)

    def as_changes(self, settings: Settings) -> dict[str, Any]:
        """Raises `HTTPException` if it cannot be added."""
        if not self.is_begun:
            return {}
        prefix = f"surface.families.{self.name}"
        if not self.name:
            raise HTTPException(422, "the new tool family needs a name")
        if not is_of_a_family(f"{prefix}.tools"):
            raise HTTPException(422, "a family's name has up to 40 letters, digits, `_` and `-`")
        for taken in settings.surface.families:
            if taken.casefold() == self.name.casefold():
                raise HTTPException(409, f"there is already a tool family called {taken}; edit it, or use another name")
        if not as_list(self.tools):
            raise HTTPException(422, f"the new tool family {self.name} needs tools")
        return {f"{prefix}.tools": as_list(self.tools), f"{prefix}.keywords": as_list(self.keywords)}


class Draft(BaseModel):
    """Only what this person edited, so that a page left open undoes nobody's change."""

    edits: dict[str, Edit] = {}
    family: NewFamily = NewFamily()

    @classmethod
    def of(cls, form: FormData) -> "Draft":
        edits = {}
        for name in [key.removeprefix("was:") for key in form if key.startswith("was:")]:
            if name == MY_DESTINATIONS:  # A box that is not ticked is not sent.
                text = as_text(ticked(form))
            elif name in form:
                text = as_text(form[name])
            else:
                continue
            if text != shown(form, name):
                edits[name] = Edit(was=shown(form, name), text=text)
        typed = {part: str(form.get(f"new-{part}", "")).strip() for part in NewFamily.model_fields}
        return cls(edits=edits, family=NewFamily(**typed))

    @property
    def is_empty(self) -> bool:
        return not self.edits and not self.family.is_begun

    @property
    def changes_the_teams(self) -> bool:
        return self.family.is_begun or any(not name.startswith(MINE) for name in self.edits)

    def team_changes(self, settings: Settings, prefix: str = "") -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for name, current in changeable(settings).items():
            if name not in self.edits or not name.startswith(prefix):
                continue
            if isinstance(current, tuple):
                changes[name] = as_list(self.edits[name].text)
            else:
                changes[name] = self.edits[name].text.strip()
        return changes


def shown(form: FormData, name: str) -> str:
    return as_text(form.get(f"was:{name}"))


def ticked(form: FormData) -> list[str]:
    return sorted(map(str, form.getlist(MY_DESTINATIONS)))


def as_list(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,，]", text) if part.strip()]


def as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, tuple | list):
        return ", ".join(value)
    return re.sub("\r\n?", "\n", str(value))  # A browser sends every line end as CRLF.
