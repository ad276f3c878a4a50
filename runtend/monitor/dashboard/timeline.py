"""One run's story: all that is kept of it, in the order in which it happened."""

from typing import Any, NamedTuple

from runtend.protocol.events import Timestamp
from runtend.protocol.status import IncidentStatus, MessageStatus, StepStatus, WatchStatus
from runtend.protocol.wording.phrases import INCIDENT_TITLES

STEPS_AFTER_A_MESSAGE = 5


class TimelineEntry(NamedTuple):
    at: Timestamp
    kind: str  # The page has a branch for each kind.
    item: Any = None


def timeline(watch: WatchStatus, steps: list[StepStatus]) -> list[TimelineEntry]:
    """Return the entries, the latest first. `steps` are those of the watch's session."""
    entries = [TimelineEntry(watch.started_at, "start")]
    for incident in watch.incidents:
        entries += _opening_and_closing(incident)
    entries += [TimelineEntry(check.verdict.at, "check", check) for check in watch.checks]
    entries += [TimelineEntry(message.at, "message", message) for message in watch.messages]
    entries += [TimelineEntry(step.at, "step", step) for step in _steps_after(watch.messages, steps)]
    if watch.tail:
        entries.append(TimelineEntry(watch.last_output_at or watch.started_at, "output"))
    if watch.sample:
        entries.append(TimelineEntry(watch.sampled_at or watch.started_at, "processes"))
    if watch.ended_at:
        entries.append(TimelineEntry(max(watch.ended_at, watch.last_output_at or 0), "end"))

    # Of two entries with the same time, the one that was added later must come first, so this is not a reversed sort.
    entries.sort(key=lambda entry: entry.at)
    entries.reverse()
    return entries


def _opening_and_closing(incident: IncidentStatus) -> list[TimelineEntry]:
    opening = TimelineEntry(incident.since, "incident", incident)
    if incident.until is None:
        return [opening]
    if incident.closed_by == "recovery":
        return [opening, TimelineEntry(incident.until, "recovery", incident)]
    words = f"{INCIDENT_TITLES[incident.closed_by]}: {incident.kind}"
    return [opening, TimelineEntry(incident.until, "closed", words)]


def _steps_after(messages: list[MessageStatus], steps: list[StepStatus]) -> list[StepStatus]:
    """Return what the agent did just after it saw each message, with no step twice."""
    chosen: set[int] = set()
    for message in messages:
        if message.seen_at:
            later = [index for index, step in enumerate(steps) if step.at >= message.seen_at]
            chosen.update(later[:STEPS_AFTER_A_MESSAGE])
    return [steps[index] for index in sorted(chosen)]
