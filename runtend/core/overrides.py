"""The settings that can be changed while the monitor runs: the team's by an admin, and each member's own."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, Field

from runtend.core.events import Mode, Model, SessionOpened
from runtend.core.settings import Settings

# Whatever decides where data goes, or whether a job may be stopped, is left out on purpose.
_CHANGEABLE = (
    *("mode", "watch.first_check_s", "watch.stop_threshold", "judge.model", "judge.timeout_s"),
    *("judge.calls_per_minute", "judge.daily_", "judge.user_daily_", "supervisor.", "memory."),
    *("escalation.unseen_after_s", "escalation.open_after_s", "escalation.lost_after_s"),
)


class Preferences(Model):
    mode: Mode | None = Field(default=None, description="For all your agents; without one, as each was installed")
    escalation: list[str] | None = Field(default=None, max_length=20, description="Without it, escalation.default")

    def mode_of(self, session: SessionOpened | None) -> Mode | None:
        if session and session.host == "terminal":
            return session.mode
        return self.mode or (session.mode if session else None)

    def destinations(self, settings: Settings) -> list[str]:
        picked = settings.escalation.default if self.escalation is None else self.escalation
        return [name for name in picked if name in settings.escalation.destinations]


def changeable(settings: Settings) -> dict[str, Any]:
    """Each changeable setting's value, by its dotted name."""
    return {name: value for name, value in leaves(settings) if name.startswith(_CHANGEABLE)}


def leaves(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section:
        if isinstance(value, BaseModel):
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def overridden(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    """Raises `ValidationError`. Names that cannot be changed are passed over."""
    values: dict[str, Any] = settings.model_dump(exclude={"signatures"}) | {"signatures": settings.signatures}
    for name in overrides.keys() & changeable(settings).keys():
        *sections, leaf = name.split(".")
        place = values
        for section in sections:
            place = place[section]
        place[leaf] = overrides[name]
    return Settings.model_validate(values)
