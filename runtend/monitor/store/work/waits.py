"""Sessions that wait for their person. One task sees all of a user's, so that it can tell of several at once."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from runtend.detect.escalation.alerts import Escalated
from runtend.detect.escalation.waits import NEEDS_YOU, WaitingSession
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import ALARM_LEASE_S
from runtend.monitor.store.refs import make_ref, session_stream
from runtend.monitor.store.watches.records import Records, SessionRecord
from runtend.monitor.store.work import leases
from runtend.protocol.events import Seconds
from runtend.protocol.mutes import Mutes

log = logging.getLogger(__name__)

_ESCALATED = TypeAdapter(Escalated)
_UNTOLD = Escalated(told=[], attempts=0)


@dataclass(frozen=True)
class WaitsLease(leases.Lease):
    """Its ref is a user's name."""

    waits: list[WaitingSession]


class Waits:
    def __init__(self, backend: Backend, records: Records) -> None:
        self._backend = backend
        self._records = records

    def claim(self, user: str) -> WaitsLease | None:
        claimed = leases.claim(self._backend, "claim_waits", ALARM_LEASE_S, user)
        if not claimed:
            return None
        token, rows = claimed

        stored = {stream: fields for stream, *fields in rows}
        waits = []
        for record in self._records.sessions_at(list(stored)):
            try:
                wait = self._wait(record, stored[session_stream(user, record.opened.session)])
            except ValueError:
                log.warning("skipping a stored wait that cannot be read")
                continue
            if wait:
                waits.append(wait)
        return WaitsLease(ref=user, token=token, waits=waits)

    def commit(self, lease: WaitsLease, outcomes: Mapping[str, Escalated], again_in_s: Seconds | None) -> bool:
        """Record how far the telling has got, by session. A wait that is not to be tried again is done with."""
        changed = []
        for wait in lease.waits:
            outcome = outcomes.get(wait.opened.session)
            if outcome:
                fields = {
                    "stream": session_stream(lease.user, wait.opened.session),
                    "id": wait.id,
                    "so_far": _ESCALATED.dump_json(outcome).decode(),
                    "retry_in_s": outcome.again_in_s,
                }
                changed.append(leases.without_nulls(fields))
        return leases.commit(self._backend, "commit_waits", lease, {"changed": changed, "again_in_s": again_in_s})

    def show_on_desktop(self, user: str, session: str, line: str) -> None:
        """Leave a line for the session's link. It is dropped if the link does not take it soon."""
        self._backend.run("show_on_desktop", make_ref(user, session), line)

    def _wait(self, record: SessionRecord, fields: list[Any]) -> WaitingSession | None:
        if not record.card:
            return None
        wait_id, began, stored_so_far, retry_at, unread_since = fields
        so_far = _UNTOLD
        if stored_so_far:
            so_far = _ESCALATED.validate_json(stored_so_far)

        now = self._backend.now()
        return WaitingSession(
            id=wait_id,
            opened=record.opened,
            card=record.card,
            age_s=now - float(began),
            so_far=so_far,
            retry_in_s=float(retry_at or now) - now,
            unwanted=record.seen or Mutes(tuple(record.mutes)).cover(NEEDS_YOU, record.opened.session),
            link_is_gone=record.condition(now) == "lost_contact",
            has_unread_events=bool(unread_since),
        )
