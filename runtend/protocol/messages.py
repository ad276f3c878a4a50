"""What goes back to a session."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from runtend.protocol.events import Id, Mode, Seconds
from runtend.protocol.feedback import Wrong
from runtend.protocol.judging import HostQuestion
from runtend.protocol.model import Model
from runtend.protocol.mutes import Mutes
from runtend.protocol.overrides import SurfaceChoices
from runtend.text.display import UNTRUSTED, clip_call, quote

Kind = Literal["reminder", "steer", "notice", "stop"]
Receipt = Literal["queued", "delivered", "seen", "withdrawn", "observed", "muted"]

# For each receipt that a message can get later, those that it replaces.
REPLACES: dict[Receipt, set[Receipt]] = {
    "delivered": {"queued"},
    "seen": {"queued", "delivered", "withdrawn"},  # The receipt tells what happened, even if it was too late.
    "withdrawn": {"queued", "delivered"},
}
PENDING: set[Receipt] = {"queued", "delivered"}  # With these, it is in its session's outbox.

# The causes that a link acts on.
STOP_ORDER = "stop_order"
STEERS_IGNORED = "steers_ignored"
OVER_BUDGET = "over_budget"
GOAL_REACHED = "goal_reached"
GOOD_NEWS = (GOAL_REACHED, "job_succeeded")
FOR_THE_PERSON = (STEERS_IGNORED, OVER_BUDGET)

MAX_CHARS = 1500
MAX_QUOTED_LINES = 8
MAX_QUOTED_WIDTH = 330
MAX_WAIT_S = 30
MAX_POLLED = 256


class Message(Model):
    id: str
    kind: Kind
    session: str
    watch: str = Field(default="", description="Empty if it is about the session itself")
    cause: str = Field(description="The kind of trouble, such as `nan_loss`")
    summary: str
    evidence: list[str] = Field(description="Untrusted output")
    text: str = Field(description="The whole message, ready to show")
    follows: str | None = Field(default=None, description="The notice whose trouble this one says is over")
    once: bool = Field(default=False, description="Its cause is shared by all of a session's watches")
    awaited: bool = Field(default=False, description="It was asked for, so no mode or mute holds it back")
    goal: str = Field(default="", description="The goal whose wait it ends")


@dataclass(frozen=True)
class Delivery:
    """How a message enters the outbox. The store tests each condition as it writes."""

    receipt: Receipt
    # A cause that hits all of a session's watches, such as a judge's outage, is told by the first to notice.
    starts: str | None = None  # It is dropped if the session has been told of this cause.
    ends: str | None = None  # It is dropped unless the session has been told of this cause, and cancels that notice.
    # Trouble that nobody heard of needs no all-clear: if this message is still queued, both are withdrawn.
    cancels: str | None = None


def plan_delivery(message: Message, mode: Mode, mutes: Mutes) -> Delivery:
    receipt = _first_receipt(message, mode, mutes)
    if not message.once:
        return Delivery(receipt, cancels=message.follows)
    if message.follows:
        return Delivery(receipt, ends=message.cause)
    return Delivery(receipt, starts=message.cause)


def _first_receipt(message: Message, mode: Mode, mutes: Mutes) -> Receipt:
    if message.awaited:
        return "queued"
    if mode == "observe" and message.kind != "notice":
        return "observed"
    # A job is never stopped without a word.
    muted = message.kind != "stop" and mutes.cover(message.cause, message.watch, message.session)
    if muted:
        return "muted"
    return "queued"


class Reminding(Model):
    """What a link must know before it reminds a session of a failure behind a filter."""

    mode: Mode
    enabled: bool = True
    muted: bool = False
    wrong: list[Wrong] = Field(default=[], description="What has been rated wrong in the session")


class Poll(Model):
    sessions: list[Id] = Field(max_length=MAX_POLLED)
    have: list[Id] = Field(default=[], max_length=2000, description="Messages that the link already holds")
    wait_s: Seconds = Field(default=0, ge=0, le=MAX_WAIT_S)
    surface_mark: Id | None = Field(default=None, description="Of the choices that the link has, if it wants them")


class Mail(Model):
    messages: list[Message] = []
    gone: list[str] = Field(default=[], description="Those of `have` that are no longer pending: drop them")
    questions: list[HostQuestion] = Field(default=[], description="Answer these at /v1/answers. They come once")
    desktop: list[str] = Field(default=[], description="Show these to the person, and not to an agent. They come once")
    surface: SurfaceChoices | None = Field(default=None, description="If they differ from the link's")


def first_line(kind: Kind, message_id: str, summary: str) -> str:
    return f"[runtend] {kind} {message_id}: {summary}"


def render(
    kind: Kind, message_id: str, summary: str, context: Sequence[str], evidence: Sequence[str], footer: str
) -> str:
    """Return a message's text. Its evidence is quoted, and cut to fit."""
    head = [first_line(kind, message_id, summary), *context]
    lines = evidence[-MAX_QUOTED_LINES:]
    if lines:
        room = MAX_CHARS - len("\n".join([*head, UNTRUSTED, footer])) - 1
        width = min(room // len(lines) - len("\n  | "), MAX_QUOTED_WIDTH)
        if kind == "steer":
            lines = [clip_call(line, width) for line in lines]
        head += [UNTRUSTED, *quote(lines, width)]
    return "\n".join([*head, footer])
