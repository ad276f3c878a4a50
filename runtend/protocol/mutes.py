"""What a user has asked not to hear of for a while."""

from dataclasses import dataclass

from pydantic import Field

from runtend.protocol.events import Id, Timestamp
from runtend.protocol.model import Model

MAX_MUTE_S = 30 * 24 * 3600
MAX_MUTES = 100


class Scope(Model):
    rule: Id | None = Field(default=None, description="A kind of steer or reminder; without one, all")
    id: Id | None = Field(default=None, description="A watch or session; without one, all of yours")


class MuteRequest(Scope):
    seconds: float = Field(ge=0, le=MAX_MUTE_S, description="0 lifts the mute")


class Mute(Scope):
    until: Timestamp


@dataclass(frozen=True)
class Mutes:
    active: tuple[Mute, ...] = ()

    def over(self, *ids: str) -> list[Mute]:
        return [mute for mute in self.active if mute.id in (None, *ids)]

    def cover(self, rule: str, *ids: str) -> bool:
        return any(mute.rule in (None, rule) for mute in self.over(*ids))
