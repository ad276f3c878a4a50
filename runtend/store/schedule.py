"""The fenced schedule of checks. A countdown only wakes a worker; Redis decides whether the check is due."""

import secrets
from dataclasses import dataclass

from runtend.core.events import Seconds
from runtend.core.jobs.checks import Check
from runtend.core.jobs.state import Watch
from runtend.store.backend import Backend
from runtend.store.codec import load_watch
from runtend.store.dispatch import DIGEST_QUEUE


@dataclass(frozen=True)
class CheckLease:
    ref: str
    token: str
    watch: Watch
    silent_s: Seconds


class Schedule:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def claim(self, ref: str, generation: int, lease_s: Seconds) -> CheckLease | None:
        token = secrets.token_hex(8)
        if not (result := self._backend.run("claim_check", ref, generation, token, lease_s)):
            return None
        spec, state, contact_at = result
        return CheckLease(ref, token, load_watch(spec, state), self._backend.now() - float(contact_at))

    def commit(self, lease: CheckLease, check: Check) -> bool:
        """Append the verdict and send the next countdown. False if another worker took the check over."""
        delay_s = check.verdict.next_check_s
        verdict, record = check.verdict.model_dump_json(), check.model_dump_json()
        if not (result := self._backend.run("commit_check", lease.ref, lease.token, verdict, record, delay_s)):
            return False
        generation, pulled_forward, wake = result
        if wake:
            self._backend.dispatcher.digest()
        self._backend.dispatcher.check(lease.ref, generation, 0 if pulled_forward else delay_s)
        return True

    def reconcile(self) -> None:
        """Send again whatever was lost with a worker or with Redis, and note the links that went quiet."""
        wake, overdue = self._backend.run("reconcile", DIGEST_QUEUE)
        if wake:
            self._backend.dispatcher.digest()
        for ref, generation in overdue:
            self._backend.dispatcher.check(ref, int(generation), 0)
