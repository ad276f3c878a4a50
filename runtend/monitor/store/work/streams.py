"""The way in, and the digest's lease on what came in."""

import json
import logging
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from redis import ResponseError

from runtend.detect.escalation.alarms import AlarmChanges
from runtend.detect.jobs.health import Card
from runtend.detect.jobs.state import CALM_S
from runtend.detect.jobs.urgency import urgent_watches
from runtend.monitor.store import keys
from runtend.monitor.store.codec import chosen_mode
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import DIGEST_LEASE_S, DIGEST_STREAMS
from runtend.monitor.store.lua import Arguments
from runtend.monitor.store.team.mutes import read_mutes
from runtend.monitor.store.watches.ratings import rule_counter
from runtend.monitor.store.work import leases
from runtend.protocol.checks import Asked
from runtend.protocol.events import (
    Accepted,
    Acknowledged,
    Batch,
    Heartbeat,
    InSession,
    LinkEvent,
    Mode,
    Seconds,
    SessionOpened,
    Timestamp,
)
from runtend.protocol.feedback import Rated
from runtend.protocol.messages import Message, plan_delivery
from runtend.protocol.mutes import Mutes
from runtend.protocol.status import SessionCard

log = logging.getLogger(__name__)


class StreamFullError(Exception):
    """The workers are too far behind. The link keeps the batch and sends it again."""


@dataclass(frozen=True)
class StreamLease(leases.Lease):
    spec: str
    state: str
    mode: Mode | None
    entries: dict[str, str]  # By stream id, oldest first.
    caught_up: bool
    mutes: Mutes

    @property
    def events(self) -> list[str]:
        """Each as JSON."""
        return [event for entry in self.entries.values() for event in entry.split("\n")]


@dataclass(frozen=True)
class Digested:
    state: str
    card: Card | SessionCard = field(default_factory=Card)
    send: Sequence[Message] = ()
    withdraw: Sequence[str] = ()
    check_in_s: Seconds | None = None
    harvest_in_s: Seconds | None = None
    clues: Sequence[str] = ()  # Of the errors that its reminders and steers are about, the latest first.
    finished: bool = False
    calm: bool = False
    mode: Mode = "observe"
    job_summary: str | None = None  # For the supervisor of a watch's session.
    alarms: AlarmChanges | None = None
    counts: dict[str, int] = field(default_factory=dict)
    is_trial: bool = False  # Its messages then count in no total.
    read_at: Timestamp | None = None  # When the link read the output that this is about.


class Streams:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def ingest(self, batches: Sequence[tuple[str, Batch]]) -> list[Accepted | Exception]:
        """Each user's batch, in one round trip. One that fails holds up no other."""
        results = self._backend.run_each("ingest", [_ingest_arguments(*one) for one in batches], replicated=True)
        return [result if isinstance(result, Exception) else _accepted(result) for result in results]

    def claim(self, most: int = DIGEST_STREAMS, *, retrying: bool = False) -> list[StreamLease]:
        """With `retrying`, the caller will try again in a moment, so no other need be woken."""
        if not (claimed := leases.claim(self._backend, "claim_streams", DIGEST_LEASE_S, most, int(retrying))):
            return []
        token, (claims, damaged) = claimed
        if damaged:
            log.warning("skipping damaged records: %s", ", ".join(damaged))
        return [
            StreamLease(
                ref=ref,
                token=token,
                spec=spec,
                state=state,
                mode=chosen_mode(session, preferences),
                entries={entry_id: fields[1] for entry_id, fields in entries},
                caught_up=not more,
                mutes=read_mutes(mutes),
            )
            for ref, spec, state, session, more, entries, mutes, preferences in claims
        ] or self.claim(most, retrying=retrying)  # Those were all damaged or expired, and are out of the way now.

    def commit(self, done: Sequence[tuple[StreamLease, Digested]]) -> list[bool | Exception]:
        """Store each state together with its messages. False where the lease ran out and another digest took over."""
        now = self._backend.now()
        calls = [(*leases.ending(lease, _changes(lease, digested, now)), digested.state) for lease, digested in done]
        return [r if isinstance(r, Exception) else bool(r) for r in self._backend.run_each("commit_digest", calls)]

    def ask(self, user: str, watch: str, request: Asked | Rated) -> bool:
        """False if the watch is not live. `watch` may also name a session's stream."""
        return bool(self._backend.run("ask", keys.ref(user, watch), request.model_dump_json()))

    def notice(self, user: str, watch: str) -> bool:
        """Someone has seen how it ended. False if it has not."""
        return bool(self._backend.run("notice", keys.ref(user, watch)))

    def forget_session(self, user: str, session: str) -> int | None:
        """Delete all that is kept of a session. Returns the number of its watches, or None if it is unknown."""
        watches: int | None = self._backend.run("forget_session", user, keys.ref(user, session))
        if watches is not None:
            with suppress(ResponseError):  # One may be under way, or a managed Redis may not allow it.
                self._backend.redis.bgrewriteaof()  # Until then, the text is still in Redis's own file.
        return watches


def _ingest_arguments(user: str, batch: Batch) -> Arguments:
    urgent = json.dumps({keys.ref(user, watch): True for watch in urgent_watches(batch)})
    rows = (field for event in batch.events for field in _row(user, event))
    return user, keys.ref(user, batch.spool), int(batch.backlog), urgent, *rows


def _accepted(result: list[Any] | None) -> Accepted | StreamFullError:
    if not result:
        return StreamFullError()
    unknown, refused, finished, behind_s = result
    return Accepted(
        unknown_watches=[keys.name(ref) for ref in unknown if not keys.is_session(ref)],
        unknown_sessions=[keys.name(ref) for ref in unknown if keys.is_session(ref)],
        behind_s=behind_s,
        finished_watches=[keys.name(ref) for ref in finished],
        refused_watches=[keys.name(ref) for ref in refused],
    )


def _changes(lease: StreamLease, digested: Digested, now: Timestamp) -> dict[str, object]:
    user = lease.user
    if digested.is_trial:
        real = ()
    else:
        real = digested.send
    reminds = any(message.kind == "reminder" for message in real)
    counted = [f"messages:{message.kind}" for message in real]
    counted += [rule_counter(user, m.cause, "told") for m in real if m.kind in ("reminder", "steer")]
    return {
        "read": list(lease.entries),
        "bytes_change": str(-sum(len(entry.encode()) for entry in lease.entries.values())),
        "caught_up": lease.caught_up,
        "is_session": keys.is_session(lease.ref),
        "finished": digested.finished,
        "calm_until": f"{now + CALM_S:.3f}" if digested.calm else "0",
        "card": digested.card.model_dump_json(),
        "mark": f"{zlib.crc32(digested.card.mark.encode(errors='replace')):x}",
        "counts": digested.counts | Counter(counted),
        "reminder_delay": now - digested.read_at if reminds and digested.read_at else None,
        "withdraw": [keys.ref(user, message) for message in digested.withdraw],
        "send": [_delivery(user, message, digested.mode, lease.mutes) for message in digested.send],
        "job_summary": digested.job_summary,
        "check_in_s": digested.check_in_s,
        "harvest_in_s": digested.harvest_in_s,
        **_alarms(user, digested.alarms or AlarmChanges()),
    }


def _row(user: str, event: LinkEvent) -> tuple[int, str, str, str]:
    match event:
        case SessionOpened():
            return event.seq, event.type, keys.ref(user, event.session), event.model_dump_json()
        case Acknowledged():
            return event.seq, event.type, keys.ref(user, event.message), event.model_dump_json()
        case InSession():
            return event.seq, "in_session", keys.session_stream(user, event.session), event.model_dump_json()
        case Heartbeat() if event.sample or event.scheduled:  # A calm watch needs no heartbeats, but it needs these.
            return event.seq, "sample", keys.ref(user, event.watch), event.model_dump_json()
        case _:
            return event.seq, event.type, keys.ref(user, event.watch), event.model_dump_json()


def _delivery(user: str, message: Message, mode: Mode, mutes: Mutes) -> dict[str, object]:
    plan = plan_delivery(message, mode, mutes)
    fields = {
        "ref": keys.ref(user, message.id),
        "to": keys.ref(user, message.session),
        "body": message.model_dump_json(),
        "receipt": plan.receipt,
        "starts": plan.starts,
        "ends": plan.ends,
        "cancels": keys.ref(user, plan.cancels) if plan.cancels else None,
    }
    return leases.given(fields)


def _alarms(user: str, alarms: AlarmChanges) -> dict[str, object]:
    return {
        "raise_alarms": [{"ref": keys.ref(user, alarm.id), "body": alarm.model_dump_json()} for alarm in alarms.raised],
        "clear_alarms": [keys.ref(user, name) for name in alarms.cleared],
        "drop_alarms": [keys.ref(user, name) for name in alarms.dropped],
    }
