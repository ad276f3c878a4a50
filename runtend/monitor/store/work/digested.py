"""What a digest is given of a stream, what it makes of it, and how that is written for `commit_digest.lua`."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from runtend.detect.escalation.alarms import AlarmChanges
from runtend.detect.jobs.health import Card
from runtend.detect.jobs.state import CALM_S
from runtend.monitor.store.refs import make_ref
from runtend.monitor.store.watches.ratings import RATED_KINDS, rule_counter
from runtend.monitor.store.work import leases
from runtend.protocol.events import Mode, Reminded, Seconds, Timestamp
from runtend.protocol.messages import Message, plan_delivery
from runtend.protocol.mutes import Mutes
from runtend.protocol.session_card import SessionCard


@dataclass(frozen=True)
class StreamLease(leases.Lease):
    spec: str
    state: str
    mode: Mode | None
    entries: dict[str, str]  # Each entry's events by the entry's id, the oldest first.
    caught_up: bool
    mutes: Mutes

    @property
    def events(self) -> list[str]:
        """The events of all the entries, each as JSON."""
        events = []
        for entry in self.entries.values():
            events += entry.split("\n")
        return events


@dataclass(frozen=True)
class Digested:
    state: str
    card: Card | SessionCard = field(default_factory=Card)
    send: Sequence[Message] = ()
    reminded: Sequence[Reminded] = ()  # These are stored as messages, and sent to nobody.
    withdraw: Sequence[str] = ()
    check_in_s: Seconds | None = None
    harvest_in_s: Seconds | None = None
    clues: Sequence[str] = ()  # They name the errors that its reminders and steers are about, the latest first.
    finished: bool = False
    calm: bool = False
    mode: Mode = "observe"
    job_summary: str | None = None  # It goes to the supervisor of the watch's session.
    alarms: AlarmChanges | None = None
    wait: str | None = None  # It names what the session waits for its person to do.
    counts: dict[str, int] = field(default_factory=dict)
    is_trial: bool = False  # A trial's messages count in no total.
    read_at: Timestamp | None = None  # This is when the link read the output that was digested.


def changes_to_commit(lease: StreamLease, digested: Digested, now: Timestamp) -> dict[str, object]:
    """Return the changes that `commit_digest.lua` describes at its top."""
    user = lease.user
    alarms = digested.alarms or AlarmChanges()
    read_bytes = sum(len(entry.encode()) for entry in lease.entries.values())
    mark = zlib.crc32(digested.card.mark.encode(errors="replace"))
    deliveries = [_delivery(user, message, digested.mode, lease.mutes) for message in digested.send]
    if digested.calm:
        calm_until = f"{now + CALM_S:.3f}"
    else:
        calm_until = "0"

    return {
        "read": list(lease.entries),
        "bytes_change": str(-read_bytes),
        "caught_up": lease.caught_up,
        "is_session": lease.is_session,
        "finished": digested.finished,
        "calm_until": calm_until,
        "card": digested.card.model_dump_json(),
        "mark": f"{mark:x}",
        "counts": digested.counts | _message_counts(user, digested),
        "reminder_delay": _reminder_delay(digested, now),
        "withdraw": [make_ref(user, message) for message in digested.withdraw],
        "send": deliveries + [_record(user, reminded) for reminded in digested.reminded],
        "job_summary": digested.job_summary,
        "wait": digested.wait,
        "check_in_s": digested.check_in_s,
        "harvest_in_s": digested.harvest_in_s,
        "raise_alarms": [{"ref": make_ref(user, alarm.id), "body": alarm.model_dump_json()} for alarm in alarms.raised],
        "clear_alarms": [make_ref(user, name) for name in alarms.cleared],
        "drop_alarms": [make_ref(user, name) for name in alarms.dropped],
    }


def _message_counts(user: str, digested: Digested) -> dict[str, int]:
    if digested.is_trial:
        return {}
    messages = [*digested.send, *map(_as_message, digested.reminded)]
    counters = [f"messages:{message.kind}" for message in messages]
    for message in messages:
        if message.kind in RATED_KINDS:
            counters.append(rule_counter(user, message.cause, "told"))
    return Counter(counters)


def _reminder_delay(digested: Digested, now: Timestamp) -> Seconds | None:
    """Return how long after the link read the output a reminder was made of it, if one was."""
    if digested.is_trial or not digested.read_at:
        return None
    if any(message.kind == "reminder" for message in digested.send):
        return now - digested.read_at
    return None


def _delivery(user: str, message: Message, mode: Mode, mutes: Mutes) -> dict[str, object]:
    plan = plan_delivery(message, mode, mutes)
    fields = {
        "ref": make_ref(user, message.id),
        "to": make_ref(user, message.session),
        "body": message.model_dump_json(),
        "receipt": plan.receipt,
        "starts": plan.starts,
        "ends": plan.ends,
    }
    if plan.cancels:
        fields["cancels"] = make_ref(user, plan.cancels)
    return leases.without_nulls(fields)


def _record(user: str, reminded: Reminded) -> dict[str, object]:
    return {
        "ref": make_ref(user, reminded.message),
        "to": make_ref(user, reminded.session),
        "body": _as_message(reminded).model_dump_json(),
        "receipt": reminded.receipt,
    }


def _as_message(reminded: Reminded) -> Message:
    return Message(
        id=reminded.message,
        kind="reminder",
        session=reminded.session,
        cause=reminded.cause,
        summary=reminded.summary,
        evidence=reminded.evidence,
        text=reminded.text,
    )
