"""Alarms that wait to be escalated. The reconciler wakes a task for each as it falls due."""

import json
import secrets
from dataclasses import dataclass

from runtend.core.escalation import Alarm
from runtend.core.events import Seconds
from runtend.core.messages import Receipt
from runtend.store import keys
from runtend.store.backend import Backend

LEASE_S = 120


@dataclass
class AlarmLease:
    ref: str
    token: str
    alarm: Alarm
    age_s: Seconds
    recovered: bool
    told: list[str]  # The destinations that have had the alarm, and no all-clear.
    attempts: int
    receipt: Receipt | None
    agent_there: bool

    @property
    def user(self) -> str:
        return keys.owner(self.ref)


class Alarms:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def claim(self, ref: str) -> AlarmLease | None:
        token = secrets.token_hex(8)
        if not (result := self._backend.run("claim_alarm", ref, token, LEASE_S)):
            return None
        body, at, recovered, told, attempts, receipt, agent_there = result
        return AlarmLease(
            ref=ref,
            token=token,
            alarm=Alarm.model_validate_json(body),
            age_s=self._backend.now() - float(at),
            recovered=bool(recovered),
            told=json.loads(told or "[]"),
            attempts=int(attempts or 0),
            receipt=receipt,
            agent_there=bool(agent_there),
        )

    def commit(self, lease: AlarmLease, again_in_s: Seconds | None) -> None:
        """With no time to come again, it is kept only while someone is owed an all-clear."""
        delay = -1 if again_in_s is None else again_in_s
        told = json.dumps(lease.told)
        self._backend.run("commit_alarm", lease.ref, lease.token, told, lease.attempts, delay, int(lease.recovered))
