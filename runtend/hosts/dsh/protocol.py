"""What the plugin and its link say to each other, beyond what every adapter does (`link/bridge/protocol.py`)."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter

from runtend.hosts.dsh.surface.plan import Offered, Plan
from runtend.hosts.dsh.surface.signals import Signal
from runtend.link.bridge.orders import Order
from runtend.link.bridge.protocol import AboutSession, CallEnded, Incoming


class Logged(AboutSession):
    """DSH has added these rows to the session's log."""

    op: Literal["rows"] = "rows"
    rows: list[Any]
    missed: int = Field(default=0, description="Messages that the plugin had to drop before this")


class Recalled(AboutSession):
    """The rows of the session's latest step, for a link that was not there to hear them."""

    op: Literal["recalled"] = "recalled"
    rows: list[Any]


class PlanWanted(AboutSession):
    """A model request is about to be made. It is answered with a `PlanAnswer`."""

    op: Literal["plan"] = "plan"
    id: int
    host: Offered
    signals: list[Signal] = Field(description="Those since the last time; all of them for a new link")


class ResultHeld(CallEnded):
    """The plugin holds the call's result back until this is answered with `Examined`."""

    op: Literal["examine"] = "examine"
    id: int


class Examined(Order):
    op: Literal["result"] = "result"
    id: int


class NotHatched(AboutSession):
    """A child that `spawn_session` had approved could not be made."""

    op: Literal["not_hatched"] = "not_hatched"


class PlanAnswer(Order):
    op: Literal["result"] = "result"
    id: int
    plan: Plan | None


class SurfaceSwitched(Order):
    """While the tool surface is off, the plugin need not ask for plans."""

    op: Literal["surface"] = "surface"
    enabled: bool


FromPlugin = Incoming | Logged | Recalled | PlanWanted | ResultHeld | NotHatched
_FROM_PLUGIN: TypeAdapter[FromPlugin] = TypeAdapter(Annotated[FromPlugin, Field(discriminator="op")])


def parse_line(line: bytes) -> FromPlugin:
    """Return the message on one of the plugin's lines, or raise `ValueError`."""
    # pydantic's own parser would refuse the lone surrogates that a JavaScript string can hold.
    return _FROM_PLUGIN.validate_python(json.loads(line))
