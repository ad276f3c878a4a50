"""One run's story: all that is kept of it, in the order in which it happened."""

from typing import Any, NamedTuple

from runtend.protocol.events import Timestamp
from runtend.protocol.status import StepStatus, WatchStatus
from runtend.protocol.status_text import INCIDENT_TITLES

STEPS_AFTER_A_MESSAGE = 5


class Entry(NamedTuple):
    at: Timestamp
    kind: str  # The page has a branch for each.
    item: Any = None


def timeline(watch: WatchStatus, steps: list[StepStatus]) -> list[Entry]:
    """The latest first. `steps` are its session's; those that came just after a message are shown."""
    entries = [Entry(watch.started_at, "start")]
    for incident in watch.incidents:
        entries.append(Entry(incident.since, "incident", incident))
        if incident.until is None:
            continue
        if incident.closed_by == "recovery":
            entries.append(Entry(incident.until, "recovery", incident))
        else:
            entries.append(Entry(incident.until, "closed", f"{INCIDENT_TITLES[incident.closed_by]}: {incident.kind}"))
    entries += [Entry(check.verdict.at, "check", check) for check in watch.checks]
    entries += [Entry(message.at, "message", message) for message in watch.messages]
    seen = [message.seen_at for message in watch.messages if message.seen_at]
    after = {at for moment in seen for at in [n for n, s in enumerate(steps) if s.at >= moment][:STEPS_AFTER_A_MESSAGE]}
    entries += [Entry(steps[at].at, "step", steps[at]) for at in sorted(after)]
    if watch.tail:
        entries.append(Entry(watch.last_output_at or watch.started_at, "output"))
    if watch.sample:
        entries.append(Entry(watch.sampled_at or watch.started_at, "processes"))
    if watch.ended_at:
        entries.append(Entry(max(watch.ended_at, watch.last_output_at or 0), "end"))
    return sorted(entries, key=lambda entry: entry.at)[::-1]
