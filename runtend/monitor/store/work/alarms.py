"""Alarms that wait to be escalated. The reconciler wakes a task for each as it falls due."""

import json
from dataclasses import dataclass

from runtend.detect.escalation.alarms import Alarm
from runtend.detect.escalation.alerts import Escalated
from runtend.monitor.store.connection.backend import Backend
from runtend.monitor.store.limits import ALARM_LEASE_S
from runtend.monitor.store.work import leases
from runtend.protocol.events import Seconds
from runtend.protocol.messages import Receipt


@dataclass(frozen=True)
class AlarmLease(leases.Lease):
    alarm: Alarm
    age_s: Seconds
    recovered: bool
    so_far: Escalated
    receipt: Receipt | None
    polled_after_s: Seconds


class Alarms:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def claim(self, ref: str) -> AlarmLease | None:
        claimed = leases.claim(self._backend, "claim_alarm", ALARM_LEASE_S, ref)
        if not claimed:
            return None
        token, (body, at, recovered, told, attempts, receipt, polled_at) = claimed
        return AlarmLease(
            ref=ref,
            token=token,
            alarm=Alarm.model_validate_json(body),
            age_s=self._backend.now() - float(at),
            recovered=bool(recovered),
            so_far=Escalated(json.loads(told or "[]"), int(attempts or 0)),
            receipt=receipt,
            polled_after_s=float(polled_at or 0) - float(at),
        )

    def commit(self, lease: AlarmLease, escalated: Escalated) -> bool:
        changes = {
            "told": json.dumps(escalated.told),
            "attempts": escalated.attempts,
            "again_in_s": escalated.again_in_s,
            "recovered": lease.recovered,
            "keep": bool(escalated.told) and not lease.recovered,  # Someone may yet be owed an all-clear.
        }
        return leases.commit(self._backend, "commit_alarm", lease, changes)
