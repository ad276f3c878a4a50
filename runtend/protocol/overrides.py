"""The settings that can be changed while the monitor runs: the team's by an admin, and each member's own."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, Field

from runtend.protocol.events import Mode, SessionOpened
from runtend.protocol.model import Model
from runtend.protocol.settings import Settings, SurfaceSettings

MAX_PICKED = 20  # One member may pick this many destinations.


class Preferences(Model):
    mode: Mode | None = Field(default=None, description="For all your agents; without one, as each was installed")
    escalation: list[str] | None = Field(
        default=None, max_length=MAX_PICKED, description="Without it, escalation.default"
    )
    surface: dict[str, Any] = Field(default={}, max_length=100, description="Such as `surface.enabled`")

    def mode_of(self, session: SessionOpened | None) -> Mode | None:
        """Return the mode that was chosen for this session, or None if the deployment's applies."""
        if session and not session.has_agent:
            return session.mode
        if self.mode:
            return self.mode
        if session:
            return session.mode
        return None

    def destinations(self, settings: Settings) -> list[str]:
        """Return the names of the member's destinations that still exist."""
        if self.escalation is None:
            picked = list(settings.escalation.default)
        else:
            picked = self.escalation
        return [name for name in picked if name in settings.escalation.destinations]


class SurfaceChoices(Model):
    """What a link needs to plan a member's tool surface with no further word from the monitor."""

    team: dict[str, Any] = Field(description="From the monitor's file and environment")
    changes: dict[str, Any] = Field(description="From the settings page: the team's, then the member's")

    @classmethod
    def of(cls, base: Settings, team: Mapping[str, Any], member: Preferences) -> "SurfaceChoices":
        all_changes = {**team, **member.surface}
        changes = {name: value for name, value in all_changes.items() if name.startswith("surface.")}
        return cls(team=base.surface.model_dump(mode="json", exclude_defaults=True), changes=changes)

    @property
    def mark(self) -> str:
        """A checksum, by which a link and the monitor tell whether the link's copy is current."""
        text = json.dumps([self.team, self.changes], sort_keys=True)
        return f"{zlib.crc32(text.encode()):08x}"

    def applied_to(self, surface: SurfaceSettings) -> SurfaceSettings:
        """Return those settings with the page's changes, or raise `ValidationError`. Unknown names are passed over."""
        known = dict(leaves(surface, "surface."))
        values = {"surface": surface.model_dump()}
        for name, value in self.changes.items():
            if name in known or is_of_a_family(name):
                set_by_name(values, name, value)
        return SurfaceSettings.model_validate(values["surface"])


def is_of_a_family(name: str) -> bool:
    """Return whether it is a setting of a family of tools. Those can be set although the family is new."""
    return bool(re.fullmatch(r"surface\.families\.[\w-]{1,40}\.(?:hidden|tools|keywords)", name))


def leaves(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the dotted name and the value of each setting in a section, leaving the rules' own settings aside."""
    for name, value in vars(section).items():
        if isinstance(value, BaseModel):
            yield from leaves(value, f"{prefix}{name}.")
        elif name == "families":
            for family, fields in value.items():
                yield from leaves(fields, f"{prefix}{name}.{family}.")
        else:
            yield prefix + name, value


def set_by_name(values: dict[str, Any], name: str, value: Any) -> None:
    """Put a value into nested tables by its dotted name, adding any table that is missing."""
    *sections, leaf = name.split(".")
    table = values
    for section in sections:
        table = table.setdefault(section, {})
    table[leaf] = value
