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
MY_MODE = "my:mode"
MY_DESTINATIONS = "my:escalation"
WAS = "was:"  # It begins the name of the hidden field that holds what the page showed for a setting.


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
        """Return the settings that add this family, or raise `HTTPException` if it cannot be added."""
        if not self.is_begun:
            return {}
        self._check(settings)
        return {self._setting("tools"): as_list(self.tools), self._setting("keywords"): as_list(self.keywords)}

    def _setting(self, part: str) -> str:
        return f"surface.families.{self.name}.{part}"

    def _check(self, settings: Settings) -> None:
        if not self.name:
            raise HTTPException(422, "the new tool family needs a name")
        if not is_of_a_family(self._setting("tools")):
            raise HTTPException(422, "a family's name has up to 40 letters, digits, `_` and `-`")
        for taken in settings.surface.families:
            if taken.casefold() == self.name.casefold():
                raise HTTPException(409, f"there is already a tool family called {taken}; edit it, or use another name")
        if not as_list(self.tools):
            raise HTTPException(422, f"the new tool family {self.name} needs tools")


class Draft(BaseModel):
    """It holds only what this person edited, so that a page that was left open undoes nobody's change."""

    edits: dict[str, Edit] = {}
    family: NewFamily = NewFamily()

    @classmethod
    def of(cls, form: FormData) -> "Draft":
        edits = {}
        names = [key.removeprefix(WAS) for key in form if key.startswith(WAS)]
        for name in names:
            was = shown(form, name)
            text = _typed(form, name)
            if text is not None and text != was:
                edits[name] = Edit(was=was, text=text)

        family = {part: str(form.get(f"new-{part}", "")).strip() for part in NewFamily.model_fields}
        return cls(edits=edits, family=NewFamily(**family))

    @property
    def is_empty(self) -> bool:
        return not self.edits and not self.family.is_begun

    @property
    def changes_the_teams(self) -> bool:
        return self.family.is_begun or any(not name.startswith(MINE) for name in self.edits)

    @property
    def changes_my_own(self) -> bool:
        return any(name.startswith(MINE) for name in self.edits)

    def team_changes(self, settings: Settings, prefix: str = "") -> dict[str, Any]:
        """Return the edited value of each of the team's settings whose name starts with `prefix`."""
        changes: dict[str, Any] = {}
        for name, current in changeable(settings).items():
            if name not in self.edits or not name.startswith(prefix):
                continue
            if isinstance(current, tuple):
                changes[name] = as_list(self.edits[name].text)
            else:
                changes[name] = self.edits[name].text.strip()
        return changes


def _typed(form: FormData, name: str) -> str | None:
    if name == MY_DESTINATIONS:  # A browser does not send a box that is not ticked.
        return as_text(ticked(form))
    if name in form:
        return as_text(form[name])
    return None


def shown(form: FormData, name: str) -> str:
    """Return what the page showed for a setting when it was opened."""
    return as_text(form.get(WAS + name))


def ticked(form: FormData) -> list[str]:
    """Return the destinations that the member has ticked."""
    return sorted(map(str, form.getlist(MY_DESTINATIONS)))


def as_list(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,，]", text) if part.strip()]


def as_text(value: Any) -> str:
    """Return a setting's value as the page writes it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, tuple | list):
        return ", ".join(value)
    return re.sub("\r\n?", "\n", str(value))  # A browser sends every line end as CRLF.
