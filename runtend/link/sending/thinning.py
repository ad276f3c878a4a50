"""What may be dropped when there is no room, and the counts that stand in for it."""

from collections.abc import Iterable
from typing import Any

from runtend.protocol.events import Ended, Event, Gap, Missed

BULK = (
    "output",
    "heartbeat",
    "gap",
    "tool_result",
    "user_message",
    "assistant_message",
    "todo",
    "turn_end",
    "idle",
    "host_notice",
    "missed",
)
NOT_CONTENT = ("gap", "missed", "heartbeat", "started", "session")
MAX_HELD = 1000


def counted_under(event: dict[str, Any]) -> tuple[str, ...]:
    if "watch" in event:
        return (event["watch"], event["source"])
    return (event["session"],)


def counted(event: dict[str, Any], before: Gap | Missed | None = None) -> Gap | Missed:
    """Return the count that stands in for a dropped event, and for its source's earlier ones."""
    if "watch" not in event:
        count = event.get("count", 1)
        if isinstance(before, Missed):
            count += before.count
        return Missed(session=event["session"], at=event["at"], count=count)

    size = event.get("bytes", 0) + sum(len(line.encode()) + 1 for line in event.get("lines", ()))
    if isinstance(before, Gap):
        size += before.bytes
    return Gap(watch=event["watch"], at=event["at"], source=event["source"], bytes=size)


def thinned(events: Iterable[Event]) -> list[Event]:
    """Return the events with their bulk replaced by counts, so that they are few enough to hold in memory."""
    kept: list[Event] = []
    counts: dict[tuple[str, ...], Gap | Missed] = {}
    endings: list[Event] = []  # These go last, as nothing counts after one.
    for event in events:
        fields = event.model_dump()
        if isinstance(event, Ended):
            endings.append(event)
        elif fields["type"] not in BULK:
            kept.append(event)
        elif fields["type"] != "heartbeat":
            name = counted_under(fields)
            counts[name] = counted(fields, counts.get(name))
    return [*kept[:MAX_HELD], *counts.values(), *endings]
