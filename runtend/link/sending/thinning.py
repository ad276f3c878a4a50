"""What may be dropped when there is no room, and the counts that stand in for it."""

from collections.abc import Iterable
from typing import Any

from runtend.protocol.events import Event, Gap, Missed

BULK = (
    *("output", "heartbeat", "gap", "tool_result", "user_message", "assistant_message"),
    *("todo", "turn_end", "idle", "host_notice", "missed"),
)
NOT_CONTENT = ("gap", "missed", "heartbeat", "started", "session")
MAX_HELD = 1000


def counted_under(event: dict[str, Any]) -> tuple[str, ...]:
    if "watch" in event:
        return (event["watch"], event["source"])
    return (event["session"],)


def counted(event: dict[str, Any], before: Gap | Missed | None = None) -> Gap | Missed:
    """What stands in for a dropped event, and for those of its source that were dropped before it."""
    if "watch" not in event:
        count = event.get("count", 1) + (before.count if isinstance(before, Missed) else 0)
        return Missed(session=event["session"], at=event["at"], count=count)
    size = event.get("bytes", 0) + sum(len(line.encode()) + 1 for line in event.get("lines", ()))
    if isinstance(before, Gap):
        size += before.bytes
    return Gap(watch=event["watch"], at=event["at"], source=event["source"], bytes=size)


def thinned(events: Iterable[Event]) -> list[Event]:
    """Few enough to hold in memory."""
    kept: list[Event] = []
    counts: dict[tuple[str, ...], Gap | Missed] = {}
    for event in events:
        if (fields := event.model_dump())["type"] not in BULK:
            kept.append(event)
        elif fields["type"] != "heartbeat":
            name = counted_under(fields)
            counts[name] = counted(fields, counts.get(name))
    endings = [event for event in kept if getattr(event, "type", "") == "ended"]  # Nothing counts after one.
    return [*[event for event in kept if event not in endings][:MAX_HELD], *counts.values(), *endings]
